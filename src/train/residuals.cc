#include "train/residuals.h"

#include <algorithm>
#include <cmath>

namespace lede {
namespace {

// An item with fewer clicks or ratings than this counts for less than half.
constexpr double kFewResponses = 5;

}  // namespace

Residuals::Residuals(const Dataset& data, const RowFilter& filter, int threads)
    : responses_(data.responses),
      threads_(threads),
      by_reader_(
          data.rows, [&](const Row& row) { return Counts(row) && (!filter || filter(row)); },
          &Row::reader, data.reader_ids.size(), nullptr),
      items_(data.items.size()),
      reader_rows_(Eigen::VectorXf::Zero(std::ssize(data.reader_ids))) {
  double squares = 0;
  const double rows = std::max(1.0, static_cast<double>(by_reader_.file().size()));
  by_reader_.ForEach(1, [&](int, std::span<const Row> own) {
    reader_rows_[own.front().reader] = static_cast<float>(own.size());
    for (const Row& row : own) {
      ++items_[row.item].rows;
      items_[row.item].sum += row.value;
      mean_ += row.value / rows;
      squares += double{row.value} * row.value / rows;
    }
  });
  rating_variance_ = squares - mean_ * mean_;
  for (Item& item : items_) {
    if (item.rows == 0) continue;
    if (responses_ != Responses::kClicks) item.mean = static_cast<float>(item.sum / item.rows);
    const double padded_rows = item.rows + RowsFor(kFewResponses);
    const double variance = VarianceAt(Smoothed(item, kFewResponses));
    item.scale = static_cast<float>(1 / std::sqrt(padded_rows * variance));
  }
}

double Residuals::RowsFor(double responses) const {
  return responses_ == Responses::kImpressions ? responses / VarianceAt(mean_) : responses;
}

double Residuals::Smoothed(const Item& item, double responses) const {
  return (item.sum + RowsFor(responses) * mean_) / (item.rows + RowsFor(responses));
}

double Residuals::VarianceAt(double mean) const {
  if (responses_ == Responses::kClicks) return 1;
  return std::max(1e-9, responses_ == Responses::kRatings ? rating_variance_ : mean * (1 - mean));
}

RowMatrix Residuals::SumByItem(const RowMatrix& by_reader) const {
  std::vector<RowMatrix> sums(threads_, RowMatrix::Zero(std::ssize(items_), by_reader.cols()));
  by_reader_.ForEach(threads_, [&](int thread, std::span<const Row> own) {
    for (const Row& row : own) sums[thread].row(row.item) += Of(row) * by_reader.row(row.reader);
  });
  return SumOf(sums);
}

RowMatrix Residuals::SumOverPairs(const RowMatrix& by_reader) const {
  const RowMatrix by_item = SumByItem(by_reader);
  RowMatrix sums = RowMatrix::Zero(by_reader.rows(), by_reader.cols());
  by_reader_.ForEach(threads_, [&](int, std::span<const Row> own) {
    auto sum = sums.row(own.front().reader);
    float with_itself = 0;
    for (const Row& row : own) {
      sum += Of(row) * by_item.row(row.item);
      with_itself += Of(row) * Of(row);
    }
    sum -= with_itself * by_reader.row(own.front().reader);
  });
  return sums;
}

}  // namespace lede
