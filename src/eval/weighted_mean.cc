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

// A weighted sum of rare rewards is skewed, and looks surest just when its heaviest rewards have
// failed to come. So this is a mid-p gamma interval, after Fay and Kim: the quantiles of an even
// mixture of what was seen, and the same with one more reward.
Estimate GammaInterval(const Moments& seen, const Moments& one_more) {
  const double mean = std::max(seen.mean, 0.0);
  const Moments lower{mean, seen.variance};
  const Moments upper{mean + one_more.mean, seen.variance + one_more.variance};
  const auto quantile = [&](double share) {
    double low = 0, high = upper.mean + 20 * std::sqrt(upper.variance);
    for (int step = 0; step < 50; ++step) {
      const double middle = (low + high) / 2;
      (GammaBelow(middle, lower) + GammaBelow(middle, upper) < 2 * share ? low : high) = middle;
    }
    return low;
  };
  return {seen.mean, std::min(quantile(kTail), mean), std::max(quantile(1 - kTail), mean)};
}

// Measures from the nearer end of the range: where most are rewarded, it is failures that are rare.
Estimate Interval(const Moments& seen, const Moments& one_more, const RewardRange& range) {
  const bool is_high = range.most - seen.mean < seen.mean - range.least;
  const double end = is_high ? range.most : range.least;
  const double way = is_high ? -1 : 1;
  const Estimate from_end = GammaInterval({way * (seen.mean - end), seen.variance}, one_more);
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
    // The next reward falls on an impression in proportion to its weight.
    const double scale = range.typical / total_.*below;
    return Interval({total_.*above / total_.*below, Variance(above, below)},
                    {scale * squares_ / total_.weights, scale * scale * cubes_ / total_.weights},
                    range);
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
