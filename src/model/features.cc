#include "model/features.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "base/checks.h"
#include "base/hash.h"

namespace lede {
namespace {

// Bounds the pull of one strange visit on an item.
constexpr float kMaxLength = 4;

}  // namespace

void VisitNamed(const stored::Context& context,
                absl::FunctionRef<void(uint64_t, float, bool)> visit) {
  for (int i = 0; i < context.feature_names_size(); ++i) {
    visit(StableHash(context.feature_names(i)), context.feature_values(i), false);
  }
  for (int i = 0; i < context.attribute_names_size(); ++i) {
    visit(StableHash(context.attribute_values(i), StableHash(context.attribute_names(i))), 1, true);
  }
}

Whitening::Whitening(stored::Whitening stored) : stored_(std::move(stored)) {
  for (const uint64_t column : stored_.columns()) {
    place_of_column_.emplace(column, place_of_column_.size());
  }
}

bool Whitening::Extract(const stored::Context& context, float* raw) const {
  if (place_of_column_.empty()) {
    if (width() == 0 || context.factors_size() != stored_.centre_size()) return false;
    std::copy(context.factors().begin(), context.factors().end(), raw);
    return true;
  }
  std::fill_n(raw, width(), 0);
  VisitNamed(context, [&](uint64_t column, float value, bool /*is_indicator*/) {
    const auto place = place_of_column_.find(column);
    if (place != place_of_column_.end()) raw[place->second] = value;
  });
  return context.feature_names_size() + context.attribute_names_size() > 0;
}

bool Whitening::Encode(const stored::Context& context, float* features) const {
  const Eigen::Index size = stored_.centre_size();
  Eigen::Map<Eigen::VectorXf> encoded(features, size);
  Eigen::Matrix<float, Eigen::Dynamic, 1, 0, kMaxNames> raw(size);
  if (Extract(context, raw.data())) {
    raw -= Eigen::VectorXf::Map(stored_.centre().data(), size);
    encoded.noalias() = Eigen::MatrixXf::Map(stored_.transform().data(), size, size) * raw;
    const float length = encoded.norm();
    if (length > kMaxLength) encoded *= kMaxLength / length;
    if (std::isfinite(length)) return true;
  }
  encoded.setZero();
  return false;
}

size_t FeatureSpace::StartOf(size_t block) const {
  size_t start = 0;
  for (size_t before = 0; before < block; ++before) start += blocks[before]->width();
  return start;
}

void FeatureSpace::Encode(const stored::Context& context, Features& features) const {
  features.values.resize(width());
  features.first = features.last = 0;
  size_t start = 0;
  for (const auto& block : blocks) {
    if (block->Encode(context, features.values.data() + start)) {
      if (features.is_plain()) features.first = start;
      features.last = start + block->width();
    }
    start += block->width();
  }
}

}  // namespace lede
