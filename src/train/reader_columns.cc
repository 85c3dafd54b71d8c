#include "train/reader_columns.h"

#include <vector>

#include "train/parallel.h"

namespace lede {

ReaderColumns::ReaderColumns(const FeatureTable& table, const Eigen::VectorXf& weights, int threads)
    : table_(table),
      threads_(threads),
      scales_(Eigen::VectorXf::Map(table.scales.data(), std::ssize(table.scales))),
      shares_(weights / static_cast<float>(weights.cast<double>().sum())) {
  Eigen::ArrayXd sums = Eigen::ArrayXd::Zero(scales_.size());
  Eigen::ArrayXd squares = sums;
  for (uint32_t reader = 0; reader < shares_.size(); ++reader) {
    for (const auto [column, value] : table.Of(reader)) {
      const double scaled = value * scales_[column];
      sums[column] += shares_[reader] * scaled;
      squares[column] += shares_[reader] * scaled * scaled;
    }
  }
  means_ = sums.cast<float>();
  variances_ = (squares - sums.square()).max(0).cast<float>();
}

RowMatrix ReaderColumns::Project(const RowMatrix& directions) const {
  const RowMatrix weights = scales_.asDiagonal() * directions;
  const Eigen::RowVectorXf intercept = -(means_.asDiagonal() * directions).colwise().sum();
  RowMatrix projected(shares_.size(), directions.cols());
  RunInShares(threads_, shares_.size(), [&](int, size_t begin, size_t end) {
    for (uint32_t reader = begin; reader < end; ++reader) {
      projected.row(reader) = intercept;
      for (const auto [column, value] : table_.Of(reader)) {
        projected.row(reader) += value * weights.row(column);
      }
    }
  });
  return projected;
}

RowMatrix ReaderColumns::Gather(const RowMatrix& by_reader) const {
  // The last row sums all readers.
  const Eigen::Index columns = scales_.size();
  std::vector<RowMatrix> sums(threads_, RowMatrix::Zero(columns + 1, by_reader.cols()));
  RunInShares(threads_, shares_.size(), [&](int share, size_t begin, size_t end) {
    for (uint32_t reader = begin; reader < end; ++reader) {
      sums[share].row(columns) += by_reader.row(reader);
      for (const auto [column, value] : table_.Of(reader)) {
        sums[share].row(column) += value * by_reader.row(reader);
      }
    }
  });
  const RowMatrix sum = SumOf(sums);
  return scales_.asDiagonal() * sum.topRows(columns) - means_.lazyProduct(sum.row(columns));
}

v1::LinearMap ReaderColumns::MapOf(const RowMatrix& directions) const {
  v1::LinearMap map;
  map.mutable_columns()->Add(table_.columns.begin(), table_.columns.end());
  Append(-(means_.asDiagonal() * directions).colwise().sum(), *map.mutable_intercept());
  Append(scales_.asDiagonal() * directions, *map.mutable_weights());
  return map;
}

}  // namespace lede
