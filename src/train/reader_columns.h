#pragma once

#include "train/feature_table.h"
#include "train/top_directions.h"

namespace lede {

// The matrix X of readers' features, with its columns scaled and centred, which is never written
// down since it would be dense.
class ReaderColumns {
 public:
  // Means and variances go by the readers' weights, which are not all 0. Keeps `table`.
  ReaderColumns(const FeatureTable& table, const Eigen::VectorXf& weights, int threads);

  // Each reader's share of the weight, and each column's variance.
  const Eigen::VectorXf& shares() const { return shares_; }
  const Eigen::VectorXf& variances() const { return variances_; }

  // X * directions
  RowMatrix Project(const RowMatrix& directions) const;
  // X' * by_reader
  RowMatrix Gather(const RowMatrix& by_reader) const;
  // What Project does, for a model.
  v1::LinearMap MapOf(const RowMatrix& directions) const;

 private:
  const FeatureTable& table_;
  int threads_;
  Eigen::VectorXf scales_;
  Eigen::VectorXf shares_;
  Eigen::VectorXf means_;  // After scaling.
  Eigen::VectorXf variances_;
};

}  // namespace lede
