#include "eval/score_metrics.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "base/logistic.h"
#include "eval/calibration.h"

namespace lede {
namespace {

// A point of the curves is kept when recall and the false positive rate have moved this far.
constexpr double kCurveStep = 0.005;
// If fewer positives have a negative in their group, the groups' AUC is of odd cases.
constexpr double kLeastPairedShare = 0.2;
// So that one confident miss does not make the log-likelihood infinite.
constexpr double kMaxLogOdds = 20;

// Takes rows from the highest score down, and counts the pairs that are in the right order.
class PairCount {
 public:
  void Add(const Judged& row) {
    if (row.score != tie_score_) {
      tie_score_ = row.score;
      tie_positives_ = tie_negatives_ = 0;
    }
    positives_ += row.positives;
    tie_positives_ += row.positives;
    wins_ += row.negatives * (positives_ - tie_positives_ / 2) + row.positives * tie_negatives_ / 2;
    negatives_ += row.negatives;
    tie_negatives_ += row.negatives;
  }

  double positives() const { return positives_; }
  double negatives() const { return negatives_; }
  double wins() const { return wins_; }

 private:
  float tie_score_ = 0;
  double tie_positives_ = 0;
  double tie_negatives_ = 0;
  double positives_ = 0;
  double negatives_ = 0;
  double wins_ = 0;
};

class GroupedAuc {
 public:
  void Add(size_t group, const Judged& row) {
    if (group >= groups_.size()) groups_.resize(group + 1);
    groups_[group].Add(row);
  }

  // Each group that has pairs weighs as its positives do.
  std::optional<double> Mean(double all_positives) const {
    double sum = 0;
    double positives = 0;
    for (const PairCount& group : groups_) {
      if (group.negatives() == 0) continue;
      sum += group.wins() / group.negatives();
      positives += group.positives();
    }
    return positives > kLeastPairedShare * all_positives ? std::optional(sum / positives)
                                                         : std::nullopt;
  }

 private:
  std::vector<PairCount> groups_;
};

void TraceCurve(std::span<const Judged> sorted, const PairCount& all, v1::OrderMetrics& metrics) {
  double positives = 0;
  double negatives = 0;
  double average_precision = 0;
  double next_point = kCurveStep;
  for (size_t i = 0; i < sorted.size();) {
    const double positives_before = positives;
    for (const float score = sorted[i].score; i < sorted.size() && sorted[i].score == score; ++i) {
      if (!sorted[i].is_plain) continue;
      positives += sorted[i].positives;
      negatives += sorted[i].negatives;
    }
    if (positives + negatives == 0) continue;
    const double precision = positives / (positives + negatives);
    average_precision += precision * (positives - positives_before) / all.positives();
    const double recall = positives / all.positives();
    const double false_positive_rate = negatives / all.negatives();
    if (recall + false_positive_rate < next_point && i < sorted.size()) continue;
    next_point = recall + false_positive_rate + kCurveStep;
    v1::OrderMetrics::Point& point = *metrics.add_curve();
    point.set_false_positive_rate(false_positive_rate);
    point.set_recall(recall);
    point.set_precision(precision);
  }
  metrics.set_average_precision(average_precision);
}

}  // namespace

void NumberReaderStrata(std::span<Judged> rows) {
  absl::flat_hash_map<uint64_t, uint32_t> numbers;
  for (Judged& row : rows) {
    const uint64_t key = (uint64_t{row.reader} << 8) + row.stratum;
    row.reader_and_stratum = numbers.try_emplace(key, numbers.size()).first->second;
  }
}

void CountRows(std::span<const Judged> rows, v1::PredictionResults& results) {
  for (const Judged& row : rows) {
    if (!row.is_plain) continue;
    results.set_test_positives(results.test_positives() + row.positives);
    results.set_test_negatives(results.test_negatives() + row.negatives);
  }
}

v1::OrderMetrics MeasureOrder(std::span<Judged> rows) {
  std::ranges::sort(rows, std::greater(), &Judged::score);
  PairCount all;
  GroupedAuc by_reader;
  GroupedAuc by_stratum;
  GroupedAuc by_both;
  for (const Judged& row : rows) {
    if (row.is_plain) {
      all.Add(row);
      by_reader.Add(row.reader, row);
    }
    if (row.is_stratified) {
      by_stratum.Add(row.stratum, row);
      by_both.Add(row.reader_and_stratum, row);
    }
  }
  v1::OrderMetrics metrics;
  if (all.positives() == 0 || all.negatives() == 0) return metrics;
  metrics.set_auc(all.wins() / all.positives() / all.negatives());
  if (const auto auc = by_reader.Mean(all.positives())) metrics.set_reader_auc(*auc);
  if (const auto auc = by_stratum.Mean(all.positives())) metrics.set_stratified_auc(*auc);
  if (const auto auc = by_both.Mean(all.positives())) metrics.set_reader_stratified_auc(*auc);
  TraceCurve(rows, all, metrics);
  return metrics;
}

v1::ErrorMetrics MeasureProbabilities(std::span<const Judged> rows) {
  double count = 0;
  double clicks = 0;
  double predicted = 0;
  double log_likelihood = 0;
  double absolute = 0;
  double squared = 0;
  CalibrationTally calibration;
  for (const Judged& row : rows) {
    const double log_odds = std::clamp<double>(row.score, -kMaxLogOdds, kMaxLogOdds);
    const double chance = Sigmoid(log_odds);
    const double impressions = row.positives + row.negatives;
    count += impressions;
    clicks += row.positives;
    predicted += impressions * chance;
    log_likelihood += impressions * std::log(chance) - row.negatives * log_odds;
    absolute += row.positives * (1 - chance) + row.negatives * chance;
    squared += row.positives * (1 - chance) * (1 - chance) + row.negatives * chance * chance;
    calibration.Add(chance, impressions, row.positives);
  }
  v1::ErrorMetrics metrics;
  metrics.set_mae(absolute / count);
  metrics.set_rmse(std::sqrt(squared / count));
  metrics.set_log_likelihood(log_likelihood / count);
  *metrics.mutable_calibration() = calibration.ByDecile();
  if (clicks == 0 || clicks == count) return metrics;
  const double rate = clicks / count;
  const double of_constant = clicks * std::log(rate) + (count - clicks) * std::log1p(-rate);
  metrics.set_information_gain(1 - log_likelihood / of_constant);
  metrics.set_predicted_over_observed(predicted / clicks);
  return metrics;
}

}  // namespace lede
