#pragma once

#include <vector>

#include "train/dataset.h"
#include "train/grouped_rows.h"
#include "train/row_matrix.h"

namespace lede {

// The matrix R of readers by items that says how much more each took an item than others did. Each
// item's column is scaled so that chance alone gives it a length of about 1. In a log of clicks
// alone nothing is subtracted, and centring the other side of a product does that. It stays on
// disk.
class Residuals {
 public:
  struct Item {
    double rows = 0;
    double sum = 0;
    float mean = 0;
    float scale = 0;
  };

  Residuals(const Dataset& data, const RowFilter& filter, int threads);

  const std::vector<Item>& items() const { return items_; }
  const GroupedRows& by_reader() const { return by_reader_; }
  // How many rows each reader has.
  const Eigen::VectorXf& reader_rows() const { return reader_rows_; }
  // Of all rows' values.
  double mean() const { return mean_; }
  // The variance of a row's value around that mean for its item.
  double VarianceAt(double mean) const;
  // What divides a residual to make it the slope of the log-likelihood.
  double dispersion() const { return responses_ == Responses::kRatings ? VarianceAt(0) : 1; }
  // The item's mean, had it also this many clicks or ratings as the average item has them.
  double Smoothed(const Item& item, double responses) const;

  // In a log of clicks alone, any other row is left out.
  bool Counts(const Row& row) const { return responses_ != Responses::kClicks || row.value > 0; }
  float Of(const Row& row) const {
    return (row.value - items_[row.item].mean) * items_[row.item].scale;
  }

  // R' * by_reader
  RowMatrix SumByItem(const RowMatrix& by_reader) const;
  // R R' * by_reader, less each row's product with itself, which is noise.
  RowMatrix SumOverPairs(const RowMatrix& by_reader) const;

 private:
  double RowsFor(double responses) const;

  Responses responses_;
  int threads_;
  GroupedRows by_reader_;
  std::vector<Item> items_;
  Eigen::VectorXf reader_rows_;
  double mean_ = 0;
  double rating_variance_ = 0;
};

}  // namespace lede
