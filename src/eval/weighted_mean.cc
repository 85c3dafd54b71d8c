#include "eval/weighted_mean.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "absl/strings/str_format.h"

namespace lede {
namespace {

constexpr double kTail = 0.025;
// The mean weight is in doubt once it is this far from 1, both in all and in standard errors.
constexpr double kWeightTolerance = 0.05;
constexpr double kWeightErrors = 4;

struct Moments {
  double mean = 0, variance = 0;
};

// Of the gamma distribution with these moments, by Wilson and Hilferty's cube root.
double GammaBelow(double x, const Moments& gamma) {
  if (gamma.mean <= 0 || gamma.variance <= 0) return x >= gamma.mean ? 1 : 0;
  const double spread = std::min(gamma.variance / (9 * gamma.mean * gamma.mean), 0.5);
  const double z = (std::cbrt(x / gamma.mean) - 1 + spread) / std::sqrt(spread);
  return std::erfc(-z / std::numbers::sqrt2) / 2;
}

// A mid-p gamma limit, after Fay and Kim: a quantile of an even mixture of what was seen, and of
// the same with one more reward of this size.
double GammaLimit(const Moments& seen, double step, double share) {
  const Moments more{seen.mean + step, seen.variance + step * step};
  double low = 0, high = more.mean + 20 * std::sqrt(more.variance);
  for (int i = 0; i < 50; ++i) {
    const double middle = (low + high) / 2;
    (GammaBelow(middle, seen) + GammaBelow(middle, more) < 2 * share ? low : high) = middle;
  }
  return low;
}

// A weighted sum of rare rewards is skewed, and looks surest just when its heaviest rewards have
// failed to come. So the upper limit takes all of the variance to be from rewards of that size.
Estimate GammaInterval(const Moments& seen, double step) {
  const double mean = std::max(seen.mean, 0.0);
  const double heavy = std::min(mean, seen.variance / step);
  return {seen.mean, std::min(mean, GammaLimit({mean, seen.variance}, step, kTail)),
          mean - heavy + GammaLimit({heavy, seen.variance}, step, 1 - kTail)};
}

// Measures from the nearer end of the range: where most are rewarded, it is failures that are rare.
Estimate Interval(const Moments& seen, double step, const RewardRange& range) {
  const bool is_high = range.most - seen.mean < seen.mean - range.least;
  const double end = is_high ? range.most : range.least;
  const double way = is_high ? -1 : 1;
  const Estimate from_end = GammaInterval({way * (seen.mean - end), seen.variance}, step);
  const auto back = [&](double x) { return std::clamp(end + way * x, range.least, range.most); };
  return {seen.mean, back(is_high ? from_end.high : from_end.low),
          back(is_high ? from_end.low : from_end.high)};
}

}  // namespace

void WeightedMean::Add(const Observation& observation) {
  const double impressions = observation.stands_for * observation.impressions;
  const double weight = observation.stands_for * observation.weight;
  const double weights = weight * observation.impressions;
  const double rewards = weight * observation.reward;
  const double expected = impressions * observation.expected;
  for (Sums* sums : {&total_, &groups_[observation.cluster % kGroups]}) {
    sums->impressions += impressions;
    sums->weights += weights;
    sums->rewards += rewards;
    sums->robust += expected + rewards - weights * observation.predicted;
  }
  impressions_ += observation.impressions;
  expected_ += expected;
  unsupported_ += impressions * observation.unsupported;
  if (weight > 0) matched_rewards_ += observation.reward;
  max_weight_ = std::max(max_weight_, observation.weight);
  squares_by_slot_ += weights * weights;
  squares_ += weights * weight;
  cubes_ += weights * weight * weight;
}

double WeightedMean::Variance(double Sums::*above, double Sums::*below) const {
  const double ratio = total_.*above / total_.*below;
  double squares = 0, count = 0;
  for (const Sums& group : groups_) {
    const double residual = group.*above - ratio * group.*below;
    squares += residual * residual;
    count += group.*below > 0 ? 1 : 0;
  }
  return squares * count / std::max(count - 1, 1.0) / (total_.*below * total_.*below);
}

Estimates WeightedMean::Result(const RewardRange& range) const {
  Estimates result{
      .impressions = impressions_, .max_weight = max_weight_, .matched_rewards = matched_rewards_};
  if (total_.impressions > 0) {
    result.direct = expected_ / total_.impressions;
    result.unsupported_share = unsupported_ / total_.impressions;
    result.doubly_robust.value = result.direct;
  }
  if (total_.weights <= 0) {
    result.doubt = "the log never shows what the target would";
    return result;
  }
  const auto estimate = [&](double Sums::*above, double Sums::*below) {
    // What one reward adds, where most of the variance comes from.
    const double step = range.typical * cubes_ / squares_ / total_.*below;
    return Interval({total_.*above / total_.*below, Variance(above, below)}, step, range);
  };
  result.ips = estimate(&Sums::rewards, &Sums::impressions);
  result.snips = estimate(&Sums::rewards, &Sums::weights);
  result.doubly_robust = estimate(&Sums::robust, &Sums::impressions);
  result.effective_sample_size = total_.weights * total_.weights / squares_by_slot_;
  result.mean_weight = total_.weights / total_.impressions;

  const double miss = std::abs(result.mean_weight - 1);
  const auto clusters = std::ranges::count_if(groups_, [](auto& sums) { return sums.weights > 0; });
  if (result.effective_sample_size < kLeastSample) {
    result.doubt = absl::StrFormat("the effective sample is %.1f of %.0f impressions, under %.0f",
                                   result.effective_sample_size, impressions_, kLeastSample);
  } else if (clusters < 30) {
    result.doubt = absl::StrFormat("it would rest on only %d readers", clusters);
  } else if (miss > kWeightTolerance &&
             miss > kWeightErrors * std::sqrt(Variance(&Sums::weights, &Sums::impressions))) {
    result.doubt = absl::StrFormat(
        "the weights average %.2f and not 1, so the log misses part of what the target would show, "
        "or its probabilities are wrong",
        result.mean_weight);
  }
  return result;
}

}  // namespace lede
