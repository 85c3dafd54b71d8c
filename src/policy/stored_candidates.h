#pragma once

#include <vector>

#include "lede/policy.h"

namespace lede {

// Candidates whose columns are plain vectors.
struct StoredCandidates final : Candidates {
  StoredCandidates() = default;
  // A copy that outlives the request.
  static StoredCandidates CopyOf(Candidates& from) {
    StoredCandidates copy;
    const auto keep = [](std::span<const float> column, std::vector<float>& into) {
      into.assign(column.begin(), column.end());
    };
    keep(from.Mean(), copy.mean);
    keep(from.Variance(), copy.variance);
    keep(from.BaseVariance(), copy.base_variance);
    keep(from.Impressions(), copy.impressions);
    keep(from.Clicks(), copy.clicks);
    keep(from.SecondsLeft(), copy.seconds_left);
    keep(from.LifeLeft(), copy.life_left);
    keep(from.CallerOrder(), copy.caller_order);
    copy.prospects = from.prospects;
    return copy;
  }

  size_t size() const override { return mean.size(); }
  std::span<const float> Mean() override { return mean; }
  std::span<const float> Variance() override { return variance; }
  std::span<const float> BaseVariance() override { return base_variance; }
  std::span<const float> Impressions() override { return impressions; }
  std::span<const float> Clicks() override { return clicks; }
  std::span<const float> SecondsLeft() override { return seconds_left; }
  std::span<const float> LifeLeft() override { return life_left; }
  std::span<const float> CallerOrder() override { return caller_order; }

  std::vector<float> mean, variance, base_variance, impressions, clicks, seconds_left, life_left,
      caller_order;
};

}  // namespace lede
