#include "train/split_finder.h"

#include <algorithm>
#include <cmath>

#include "train/parallel.h"
#include "train/segments.h"
#include "trained/columns.h"

namespace lede {
namespace {

using Eigen::Index;

constexpr size_t kMostBins = 128;
constexpr size_t kSampledReaders = 20'000;
// A segment has at least this much of an equal share of the rows.
constexpr float kLeastShare = 0.08F;
// In standard errors.
constexpr double kLeastConfirmation = 3;

// Round numbers between quantiles of the values, which are less the center.
std::vector<float> ChooseThresholds(std::vector<float> values, float center) {
  std::ranges::sort(values);
  // Readers who lack the column have 0.
  std::vector<float> quantiles = {0};
  for (size_t i = 0; i + 1 < kMostBins && !values.empty(); ++i) {
    quantiles.push_back(values[i * (values.size() - 1) / (kMostBins - 2)]);
  }
  std::ranges::sort(quantiles);
  std::vector<float> thresholds;
  for (size_t i = 1; i < quantiles.size(); ++i) {
    if (quantiles[i] == quantiles[i - 1]) continue;
    const double low = double{quantiles[i - 1]} + center;
    const double high = double{quantiles[i]} + center;
    // The slack is for what centring rounded off.
    const double step = std::pow(10, std::floor(std::log10(1.01 * (high - low))));
    thresholds.push_back(static_cast<float>(step * std::ceil(low / step - 0.005) + 0.0));
  }
  std::ranges::sort(thresholds);
  return thresholds;
}

// A histogram's row is a count of rows, and then the sum of their tastes.
double Explained(const Eigen::RowVectorXf& sum) {
  return sum.tail(sum.size() - 1).squaredNorm() / sum[0];
}

}  // namespace

SplitFinder::SplitFinder(const FeatureTable& table, const Tastes& tastes,
                         const TrainOptions& options)
    : table_(table), tastes_(tastes), threads_(options.threads), first_bins_{0} {
  const int segments = options.segments > 0 ? options.segments : kDefaultSegments;
  std::vector<std::vector<float>> values(table.columns.size());
  const size_t stride = 1 + tastes.units.size() / kSampledReaders;
  for (size_t i = 0; i < tastes.units.size(); ++i) {
    const Tastes::Unit& unit = tastes.units[i];
    if (!unit.is_check) least_rows_ += kLeastShare * unit.rows / static_cast<float>(segments);
    if (i % stride != 0) continue;
    for (const auto [column, value] : table.Of(unit.reader)) values[column].push_back(value);
  }
  for (const v1::ModelColumn& column : table.columns) {
    thresholds_.push_back(
        IsNumeric(column) ? ChooseThresholds(std::move(values[thresholds_.size()]), column.center())
                          : std::vector{0.5F});
    first_bins_.push_back(first_bins_.back() + std::ssize(thresholds_.back()) + 1);
  }
  bin_of_entry_.resize(table.entries.size());
  RunInShares(threads_, table.entries.size(), [&](int, size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) {
      bin_of_entry_[i] = BinOf(table.entries[i].column, table.entries[i].value);
    }
  });
}

uint8_t SplitFinder::BinOf(uint32_t column, float value) const {
  const float center = table_.columns[column].center();
  const std::vector<float>& thresholds = thresholds_[column];
  return std::ranges::lower_bound(thresholds, value, {}, [&](float at) { return at - center; }) -
         thresholds.begin();
}

// Has a row for each bin, and then one for all.
RowMatrix SplitFinder::Histogram(std::span<const uint32_t> units) const {
  const Index all = first_bins_.back();
  std::vector<RowMatrix> parts(threads_, RowMatrix::Zero(all + 1, 1 + tastes_.sums.cols()));
  RunInShares(threads_, units.size(), [&](int share, size_t begin, size_t end) {
    Eigen::RowVectorXf own(1 + tastes_.sums.cols());
    for (const uint32_t index : units.subspan(begin, end - begin)) {
      const Tastes::Unit& unit = tastes_.units[index];
      if (unit.is_check) continue;
      own << unit.rows, tastes_.sums.row(index);
      parts[share].row(all) += own;
      for (size_t i = table_.starts[unit.reader]; i < table_.starts[unit.reader + 1]; ++i) {
        parts[share].row(first_bins_[table_.entries[i].column] + bin_of_entry_[i]) += own;
      }
    }
  });
  RowMatrix bins = SumOf(parts);
  for (uint32_t column = 0; column < thresholds_.size(); ++column) {
    const auto own = bins.middleRows(first_bins_[column], std::ssize(thresholds_[column]) + 1);
    const Eigen::RowVectorXf lacking = bins.row(all) - own.colwise().sum();
    bins.row(first_bins_[column] + BinOf(column, 0)) += lacking;
  }
  return bins;
}

std::optional<SplitFinder::Split> SplitFinder::Find(std::span<const uint32_t> units) const {
  const RowMatrix bins = Histogram(units);
  const Eigen::RowVectorXf all = bins.bottomRows(1);
  Split best{.gain = 0};
  Eigen::RowVectorXf below;
  Eigen::RowVectorXf above;
  for (uint32_t column = 0; column < thresholds_.size(); ++column) {
    below.setZero(all.size());
    Index bin = first_bins_[column];
    for (const float threshold : thresholds_[column]) {
      below += bins.row(bin++);
      above = all - below;
      if (std::min(below[0], above[0]) <= least_rows_) continue;
      const double gain = Explained(below) + Explained(above) - Explained(all);
      if (gain > best.gain) best = {column, threshold, gain};
    }
  }
  if (best.gain == 0) return std::nullopt;

  const float centred = best.threshold - table_.columns[best.column].center();
  for (const uint32_t unit : units) {
    const std::span<const Feature> own = table_.Of(tastes_.units[unit].reader);
    const auto found = std::ranges::lower_bound(own, best.column, {}, &Feature::column);
    const float value = found != own.end() && found->column == best.column ? found->value : 0;
    (value > centred ? best.above : best.below).push_back(unit);
  }
  return IsConfirmed(best) ? std::optional(std::move(best)) : std::nullopt;
}

// Whether the checking readers' two sides differ in the way that the others' do.
bool SplitFinder::IsConfirmed(const Split& split) const {
  const auto mean_of = [&](const std::vector<uint32_t>& units, bool is_check, float& rows) {
    Eigen::RowVectorXf sum = Eigen::RowVectorXf::Zero(tastes_.sums.cols());
    for (const uint32_t unit : units) {
      if (tastes_.units[unit].is_check != is_check) continue;
      sum += tastes_.sums.row(unit);
      rows += tastes_.units[unit].rows;
    }
    return Eigen::RowVectorXf(sum / rows);
  };
  float rows[2][2] = {};
  const Eigen::RowVectorXf way =
      mean_of(split.above, false, rows[0][0]) - mean_of(split.below, false, rows[0][1]);
  const double above = mean_of(split.above, true, rows[1][0]).dot(way);
  const double below = mean_of(split.below, true, rows[1][1]).dot(way);
  if (rows[1][0] == 0 || rows[1][1] == 0) return false;
  // Around the common mean, so that a side of one or two readers proves nothing.
  const double mean = (above * rows[1][0] + below * rows[1][1]) / (rows[1][0] + rows[1][1]);
  double variance = 0;
  for (const int side : {0, 1}) {
    for (const uint32_t unit : side == 0 ? split.above : split.below) {
      if (!tastes_.units[unit].is_check) continue;
      const double residual = tastes_.sums.row(unit).dot(way) - mean * tastes_.units[unit].rows;
      variance += std::pow(residual / rows[1][side], 2);
    }
  }
  return above - below > kLeastConfirmation * std::sqrt(variance);
}

}  // namespace lede
