#include "trained/fold_in.h"

#include <Eigen/Core>

#include "base/checks.h"
#include "kernels/simd.h"

namespace lede {
namespace {

using Vector = Eigen::Matrix<float, Eigen::Dynamic, 1, 0, kMaxNames, 1>;

constexpr size_t kMostSteps = 4;

}  // namespace

void FindFoldInStep(const v1::FoldIn& fold, std::span<const float* const> items,
                    std::span<const float> weights, std::span<const float> start,
                    std::span<float> step) {
  const Eigen::Index width = std::ssize(start);
  const auto view = [&](const float* values) { return Eigen::VectorXf::Map(values, width); };
  const auto precision = [&](size_t i) {
    return fold.precision() * (weights.empty() ? 1 : weights[i]);
  };
  auto found = Eigen::VectorXf::Map(step.data(), width).setZero();
  Vector residual = Vector::Zero(width);
  for (size_t i = 0; i < items.size(); ++i) {
    const float* item = items[i];
    const float score = item[0] + view(item + 1).dot(view(start.data()));
    residual += precision(i) * (fold.target() - score) * view(item + 1);
  }
  // The covariance is the preconditioner. `pull` is its inverse times `direction`.
  Vector direction = Vector::Zero(width);
  Vector pull = Vector::Zero(width);
  Vector scaled(width);
  float last_size = 1;
  for (size_t turn = 0; turn < std::min(kMostSteps, items.size()); ++turn) {
    MultiplyMatrix(fold.covariance().data(), residual.data(), width, width, scaled.data());
    const float size = residual.dot(scaled);
    if (!(size > 1e-12F)) break;
    direction = scaled + size / last_size * direction;
    pull = residual + size / last_size * pull;
    last_size = size;
    Vector curved = pull;
    for (size_t i = 0; i < items.size(); ++i) {
      curved += precision(i) * view(items[i] + 1).dot(direction) * view(items[i] + 1);
    }
    const float length = size / direction.dot(curved);
    found += length * direction;
    residual -= length * curved;
  }
}

void FoldIn(const v1::FoldIn& fold, std::span<const float* const> items,
            std::span<const float> weights, std::span<float> reader) {
  const Eigen::Index width = std::ssize(reader);
  Eigen::VectorXf::Map(reader.data(), width) += Eigen::VectorXf::Map(fold.offset().data(), width);
  Vector step(width);
  FindFoldInStep(fold, items, weights, reader, {step.data(), reader.size()});
  for (int i = 0; i < width; ++i) {
    reader[i] += Eigen::VectorXf::Map(fold.correction().data() + i * width, width).dot(step);
  }
}

}  // namespace lede
