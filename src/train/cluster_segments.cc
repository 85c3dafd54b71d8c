#include "train/cluster_segments.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "train/k_means.h"
#include "train/segments.h"
#include "trained/columns.h"

namespace lede {
namespace {

// A scaled column must differ by this much from its mean to name a cluster.
constexpr float kLeastDifference = 0.1F;

std::string Name(Eigen::Index cluster, const FeatureTable& table, Eigen::RowVectorXf difference) {
  std::string plain = absl::StrCat("cluster ", cluster + 1);
  if (table.columns.empty()) return plain;
  Eigen::RowVectorXf strength = difference;
  for (Eigen::Index i = 0; i < strength.size(); ++i) {
    if (IsNumeric(table.columns[i])) strength[i] = std::abs(strength[i]);
  }
  Eigen::Index best = 0;
  if (strength.maxCoeff(&best) < kLeastDifference) return plain;
  const char* level = difference[best] > 0 ? "high " : "low ";
  const v1::ModelColumn& column = table.columns[best];
  std::string name = absl::StrCat(plain, ": ", IsNumeric(column) ? level : "", ColumnName(column));
  return name.size() <= kMaxIdBytes ? name : plain;
}

}  // namespace

v1::Segments ClusterSegments(const Dataset& data, std::span<const uint32_t> readers,
                             const RowMatrix& vectors, const TrainOptions& options) {
  const Clusters clusters =
      KMeans(vectors, options.segments > 0 ? options.segments : kDefaultSegments, options);
  const FeatureTable& table = data.reader_features;
  RowMatrix sums = RowMatrix::Zero(clusters.centroids.rows(), std::ssize(table.columns));
  Eigen::VectorXf sizes = Eigen::VectorXf::Zero(sums.rows());
  for (size_t i = 0; i < readers.size(); ++i) {
    ++sizes[clusters.of_point[i]];
    for (const auto [column, value] : table.Of(readers[i])) {
      sums(clusters.of_point[i], column) += value * table.scales[column];
    }
  }
  const Eigen::RowVectorXf mean = sums.colwise().sum() / sizes.sum();
  v1::Segments segments;
  for (Eigen::Index i = 0; i < sums.rows(); ++i) {
    segments.add_names(Name(i, table, sums.row(i) / sizes[i] - mean));
  }
  Append(clusters.centroids, *segments.mutable_centroids());
  return segments;
}

}  // namespace lede
