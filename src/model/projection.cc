#include "model/projection.h"

#include <Eigen/Core>

#include "absl/container/flat_hash_set.h"
#include "base/pace.h"
#include "lede/random.h"
#include "model/stored_arrays.h"

namespace lede {
namespace {

using Eigen::Index;
using Eigen::VectorXf;

constexpr uint32_t kBuckets = 2048;
constexpr Index kMaxRank = 16;
constexpr int kIterations = 12;

using SparseRow = std::vector<std::pair<uint32_t, float>>;

float Dot(const SparseRow& row, const VectorXf& direction) {
  float sum = 0;
  for (const auto& [bucket, value] : row) sum += value * direction[bucket];
  return sum;
}

VectorXf Project(std::span<const SparseRow> rows, const VectorXf& direction) {
  VectorXf scores(rows.size());
  for (Index i = 0; i < scores.size(); ++i) scores[i] = Dot(rows[i], direction);
  Pace();
  return scores;
}

float VarianceOf(const VectorXf& scores) {
  return (scores.array() - scores.mean()).square().mean();
}

// The direction of most variance that is at right angles to `earlier`, by power iteration.
VectorXf NextComponent(std::span<const SparseRow> rows, const Eigen::MatrixXf& earlier) {
  Random random(earlier.cols());
  VectorXf direction = VectorXf::NullaryExpr(kBuckets, [&] { return random.Uniform() - 0.5; });
  for (int iteration = 0; iteration < kIterations; ++iteration) {
    VectorXf scores = Project(rows, direction);
    scores.array() -= scores.mean();
    direction.setZero();
    for (Index i = 0; i < scores.size(); ++i) {
      for (const auto& [bucket, value] : rows[i]) direction[bucket] += scores[i] * value;
    }
    direction -= earlier * (earlier.transpose() * direction);
    direction.normalize();
  }
  return direction;
}

bool StillSuits(const stored::BlockFit& fit) {
  const Whitening whitening(fit.whitening());
  VectorXf features(whitening.width());
  float squares = 0;
  for (const stored::Context& sample : fit.samples()) {
    whitening.Encode(sample, features.data());
    squares += features.squaredNorm();
    Pace();
  }
  return squares > 0.3F * static_cast<float>(fit.samples_size());
}

}  // namespace

std::optional<stored::Whitening> FitProjection(const stored::BlockFit& fit, size_t max_columns) {
  absl::flat_hash_set<absl::string_view> names;
  std::vector<SparseRow> rows;
  for (const stored::Context& sample : fit.samples()) {
    names.insert(sample.feature_names().begin(), sample.feature_names().end());
    SparseRow& row = rows.emplace_back();
    VisitHashed(sample, kBuckets,
                [&](uint32_t bucket, float value) { row.emplace_back(bucket, value); });
    Pace();
  }
  if (names.size() <= max_columns || StillSuits(fit)) return std::nullopt;

  const auto left_out = std::span(rows).first(rows.size() / 4);
  const auto fitted = std::span(rows).subspan(left_out.size());
  Eigen::MatrixXf components(kBuckets, 0);
  while (components.cols() < kMaxRank) {
    const VectorXf next = NextComponent(fitted, components);
    const float variance = VarianceOf(Project(left_out, next));
    if (!(variance > 1e-6F + 0.4F * VarianceOf(Project(fitted, next)))) break;
    components.conservativeResize(Eigen::NoChange, components.cols() + 1);
    components.rightCols(1) = next;
  }
  if (components.cols() == 0) return std::nullopt;

  stored::Whitening projection;
  projection.set_buckets(kBuckets);
  for (auto component : components.colwise()) {
    const auto rank = static_cast<float>(components.cols());
    component /= std::sqrt(rank * VarianceOf(Project(left_out, component)));
    projection.add_centre(Project(rows, component).mean());
  }
  Store(Eigen::MatrixXf(components.transpose()), projection.mutable_transform());
  return projection;
}

}  // namespace lede
