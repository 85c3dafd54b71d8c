#include "learn/verdicts.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "base/pace.h"
#include "learn/scoreboard.h"
#include "learn/split.h"

namespace lede {
namespace {

constexpr double kAlpha = 0.05;
constexpr double kDefaultPlannedVisits = 50'000;
// An arm's mean is not near enough to normal until this many readers have added to it.
constexpr int kLeastContributors = 50;
// The odds against the configured split at which it is called off.
constexpr double kSplitOdds = 1000;
// Stands for a column of ones.
constexpr int kReaders = -1;

// One column's total over another's, in one arm.
struct Ratio {
  double value = 0;
  double variance = 0;
  int contributors = 0;
};

double CellOf(const stored::Scoreboard& scores, int column, int row) {
  if (column == kReaders) return 1;
  const auto& values = scores.columns(column).values();
  return row < values.size() ? values[row] : 0;
}

// By the delta method, with the reader as the unit.
std::vector<Ratio> RatiosOf(const stored::Scoreboard& scores, int above, int below) {
  struct Sums {
    double x = 0, y = 0, xx = 0, xy = 0, yy = 0;
  };
  std::vector<Sums> sums(scores.clicks_size());
  std::vector<Ratio> ratios(sums.size());
  for (int row = 0; row < scores.units_size(); ++row) {
    const auto arm = static_cast<uint8_t>(scores.arms()[row]);
    const double x = CellOf(scores, below, row);
    const double y = CellOf(scores, above, row);
    Sums& of = sums[arm];
    of = {of.x + x, of.y + y, of.xx + x * x, of.xy + x * y, of.yy + y * y};
    ratios[arm].contributors += y != 0;
    if (row % 4096 == 0) Pace();
  }
  for (size_t arm = 0; arm < sums.size(); ++arm) {
    const Sums& of = sums[arm];
    if (of.x == 0) continue;
    const double r = ratios[arm].value = of.y / of.x;
    ratios[arm].variance = std::max(of.yy - 2 * r * of.xy + r * r * of.xx, 0.0) / (of.x * of.x);
  }
  return ratios;
}

// The totals are of all readers, however few are followed to learn the variance.
std::vector<Ratio> ClickRatesOf(const stored::Scoreboard& scores) {
  std::vector<Ratio> rates = RatiosOf(scores, Scoreboard::kClicks, Scoreboard::kImpressions);
  for (int arm = 0; arm < scores.clicks_size(); ++arm) {
    rates[arm].value = static_cast<double>(scores.clicks(arm)) /
                       std::max(static_cast<double>(scores.impressions(arm)), 1.0);
    rates[arm].variance = std::ldexp(rates[arm].variance, -static_cast<int>(scores.halvings()));
  }
  return rates;
}

// The variance of the difference in click rate, with periods or groups of items as the unit.
double VarianceAmong(const google::protobuf::RepeatedField<int64_t>& cells,
                     const stored::Scoreboard& scores, std::span<const Ratio> rates, int arm) {
  double squares = 0;
  double units = 0;
  for (int start = 0; start < cells.size(); start += 2 * scores.clicks_size()) {
    const auto residual = [&](int of) {
      const auto impressions = static_cast<double>(cells[start + 2 * of]);
      const auto clicks = static_cast<double>(cells[start + 2 * of + 1]);
      return (clicks - rates[of].value * impressions) /
             std::max(static_cast<double>(scores.impressions(of)), 1.0);
    };
    squares += std::pow(residual(arm) - residual(0), 2);
    units += cells[start] + cells[start + 2 * arm] > 0;
  }
  return units < 2 ? 0 : squares * units / (units - 1);
}

// An arm's readers share its learner's luck, as in finding a hit early, which their own variance
// does not show. This is what that adds to the variance of the difference in click rate.
double LuckOf(const stored::Scoreboard& scores, std::span<const Ratio> rates, int arm) {
  const double of_readers = rates[arm].variance + rates[0].variance;
  return std::max(VarianceAmong(scores.periods(), scores, rates, arm) - of_readers, 0.0) +
         std::max(VarianceAmong(scores.item_groups(), scores, rates, arm) - of_readers, 0.0);
}

// An arm that wins next to nothing can still be told from one that wins much, if it is large enough
// to have won much too.
bool CanCompare(const Ratio& a, double readers_of_a, const Ratio& b, double readers_of_b) {
  if (a.contributors > b.contributors) return CanCompare(b, readers_of_b, a, readers_of_a);
  return a.contributors >= kLeastContributors ||
         b.contributors * std::min(readers_of_a / std::max(readers_of_b, 1.0), 1.0) >=
             4 * kLeastContributors;
}

// An asymptotic confidence sequence, after Waudby-Smith and others. `progress` is 1 at the size
// that was planned.
v1::Interval IntervalOf(double estimate, double variance, double progress, double alpha) {
  const double r = progress * (2 * std::log(1 / alpha) + std::log1p(2 * std::log(1 / alpha)));
  const double margin = std::sqrt(variance * (1 + 1 / r) * std::log((1 + r) / (alpha * alpha)));
  v1::Interval interval;
  interval.set_estimate(estimate);
  interval.set_low(estimate - margin);
  interval.set_high(estimate + margin);
  return interval;
}

// By the Bayes factor of a Dirichlet mixture against the shares, which may be watched all along.
bool IsSplitOff(std::span<const double> readers, std::span<const double> shares) {
  constexpr double kStrength = 100;
  const auto log_gamma = [](double x) {
    int sign = 0;
    return lgamma_r(x, &sign);
  };
  double log_odds = log_gamma(kStrength) -
                    log_gamma(kStrength + std::accumulate(readers.begin(), readers.end(), 0.0));
  for (size_t arm = 0; arm < shares.size(); ++arm) {
    const double weight = kStrength * shares[arm];
    log_odds +=
        log_gamma(weight + readers[arm]) - log_gamma(weight) - readers[arm] * std::log(shares[arm]);
  }
  return log_odds > std::log(kSplitOdds);
}

void AddMetrics(const stored::Scoreboard& scores, double progress, v1::ExperimentResult& result) {
  const std::vector<Ratio> rates = ClickRatesOf(scores);
  const auto add = [&](absl::string_view name, const std::vector<Ratio>& ratios,
                       bool needs_clicks) {
    for (int arm = 0; arm < result.arms_size(); ++arm) {
      const Ratio& own = ratios[arm];
      v1::MetricResult& metric = *result.mutable_arms(arm)->add_metrics();
      metric.set_name(std::string(name));
      metric.set_value(own.value);
      if (own.contributors >= kLeastContributors)
        *metric.mutable_interval() = IntervalOf(own.value, own.variance, progress, kAlpha);
      const auto readers = [&](int of) {
        return static_cast<double>(result.arms(of).reader_count());
      };
      if (arm == 0 || !CanCompare(own, readers(arm), ratios[0], readers(0))) continue;
      double variance = own.variance + ratios[0].variance;
      // What follows from clicks shares their luck, in proportion.
      if (const double rate = rates[arm].value + rates[0].value; needs_clicks && rate > 0)
        variance += LuckOf(scores, rates, arm) * std::pow((own.value + ratios[0].value) / rate, 2);
      *metric.mutable_difference() = IntervalOf(own.value - ratios[0].value, variance, progress,
                                                kAlpha / (result.arms_size() - 1));
    }
  };
  add(kCtrMetric, rates, true);
  add(kClicksMetric, RatiosOf(scores, Scoreboard::kClicks, kReaders), true);
  add(kReturnsMetric, RatiosOf(scores, Scoreboard::kReturnVisits, kReaders), false);
  for (int i = 0; i < scores.event_types_size(); ++i)
    add(scores.event_types(i), RatiosOf(scores, Scoreboard::kFirstEventColumn + i, kReaders), true);
}

void AddVerdicts(v1::ExperimentResult& result) {
  for (v1::ArmResult& arm : *result.mutable_arms()) {
    for (const v1::MetricResult& metric : arm.metrics()) {
      if (metric.name() != result.goal()) continue;
      if (metric.difference().low() > 0) arm.set_verdict(v1::ArmResult::BETTER);
      if (metric.difference().high() < 0) arm.set_verdict(v1::ArmResult::WORSE);
    }
  }
}

}  // namespace

v1::ExperimentResult Judge(const stored::Trial& trial, Micros now) {
  const v1::ExperimentConfig& experiment = trial.module().experiment();
  const stored::Scoreboard& scores = trial.scores();
  v1::ExperimentResult result;
  result.set_module(trial.module().name());
  result.set_name(experiment.name());
  *result.mutable_start_time() = ToTimestamp(trial.start_time());
  if (trial.end_time() != 0) *result.mutable_end_time() = ToTimestamp(trial.end_time());
  result.set_goal(experiment.goal().empty() ? std::string(kCtrMetric) : experiment.goal());
  result.set_sample_share(std::ldexp(1, -static_cast<int>(scores.halvings())));

  const std::vector<double> shares = SharesOf(experiment);
  std::vector<double> readers(shares.size());
  for (const char arm : scores.arms()) ++readers[static_cast<uint8_t>(arm)];
  for (int arm = 0; arm < experiment.arms_size(); ++arm) {
    v1::ArmResult& of = *result.add_arms();
    of.set_name(experiment.arms(arm).name());
    of.set_share(shares[arm]);
    of.set_reader_count(std::llround(readers[arm] / result.sample_share()));
    of.set_impression_count(scores.impressions(arm));
    of.set_click_count(scores.clicks(arm));
  }
  const auto& returns = scores.columns(Scoreboard::kReturnVisits).values();
  const double visits = std::accumulate(returns.begin(), returns.end(), 1.0 * scores.units_size());
  const auto planned = static_cast<double>(experiment.planned_visits());
  AddMetrics(scores,
             visits / result.sample_share() / (planned > 0 ? planned : kDefaultPlannedVisits),
             result);

  result.set_split_is_off(IsSplitOff(readers, shares));
  if (result.split_is_off()) {
    const auto percent = [&](std::string* out, double count) {
      absl::StrAppendFormat(out, "%.1f%%", 100 * count / scores.units_size());
    };
    result.add_warnings(absl::StrCat(
        "Readers are split ", absl::StrJoin(readers, " / ", percent),
        ", which is not as configured, so the arms cannot be compared. Check that the front-end "
        "shows, and reports, every arm's lists alike."));
  } else {
    AddVerdicts(result);
  }
  if ((trial.end_time() != 0 ? trial.end_time() : now) - trial.start_time() < kDay)
    result.add_warnings("It has run for under a day, and readers differ by the hour.");
  return result;
}

}  // namespace lede
