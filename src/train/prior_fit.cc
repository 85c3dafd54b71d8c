#include "train/prior_fit.h"

namespace lede {
namespace {

// In rows' worth of evidence that a feature has no effect.
constexpr float kRidge = 2;

}  // namespace

PriorFit::PriorFit(FactorSide& side)
    : side_(side), columns_(1 + (side.features ? side.features->columns.size() : 0)) {
  for (const uint32_t row : side.trained) {
    columns_[0].push_back({row, 1});
    if (!side.features) continue;
    for (const auto [column, value] : side.features->Of(row)) {
      columns_[1 + column].push_back({row, value});
    }
  }
}

// One step of coordinate descent, while the side's vectors hold residuals.
void PriorFit::FitColumn(std::span<const Holder> holders, float ridge, float* weights) {
  const size_t width = side_.vectors.width();
  alignas(64) float step[kMaxVectorWidth] = {};
  AddScaled(weights, -ridge, width, step);
  double curvature = ridge;
  for (const auto [row, value] : holders) {
    AddScaled(side_.vectors[row], value, width, step);
    curvature += value * value;
  }
  const auto share = static_cast<float>(1 / curvature);
  AddScaled(step, share, width, weights);
  for (const auto [row, value] : holders)
    AddScaled(step, -share * value, width, side_.vectors[row]);
}

std::vector<float> PriorFit::Improve() {
  for (const uint32_t row : side_.trained) side_.AddPrior(row, -1, side_.vectors[row]);
  FitColumn(columns_[0], 0, side_.prior[0]);
  for (size_t i = 1; i < columns_.size(); ++i) {
    const float scale = side_.features->scales[i - 1];
    FitColumn(columns_[i], kRidge / (scale * scale), side_.prior[i]);
  }
  std::vector<float> squares(side_.vectors.width());
  const float share = 1 / static_cast<float>(side_.trained.size());
  for (const uint32_t row : side_.trained) {
    float* vector = side_.vectors[row];
    for (size_t k = 0; k < squares.size(); ++k) squares[k] += share * vector[k] * vector[k];
    side_.AddPrior(row, 1, vector);
  }
  return squares;
}

}  // namespace lede
