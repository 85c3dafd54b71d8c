#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/simd.h"
#include "lede/policy.h"
#include "policy/scores.h"

namespace lede {
namespace {

// Optimism in proportion to the use that is left for what it would learn: it explores most on
// young items in heavy traffic, and not at all on an item about to expire.
class Lifetime final : public Policy {
 public:
  explicit Lifetime(double scale) : scale_(static_cast<float>(scale)) {}

  void Score(Candidates& candidates, Random& random, std::span<float> scores) const override {
    const Prospects& prospects = candidates.prospects;
    // What each item's fair share of a second's traffic would tell of each of its weights.
    const double information = 1 * prospects.impressions_per_second *
                               prospects.click_rate * (1 - prospects.click_rate) /
                               (30 * std::pow(scores.size() / 30.0, 1)) /
                               std::pow(1 + prospects.feature_count, 2);
    const Optimism optimism{
        .information_per_second = static_cast<float>(information),
        .on_noise = static_cast<float>(0.15) * scale_ * kNoiseScale,
        .on_deviation = static_cast<float>(0.7) * scale_,
        .on_base_deviation = static_cast<float>(0.7) * scale_};
    const std::array columns = {candidates.Mean(), candidates.Variance(), candidates.BaseVariance(),
                                candidates.SecondsLeft(), candidates.LifeLeft()};
    ForEachNoiseWindow(random, scores.size(), [&](size_t at, size_t size, Noise noise) {
      AddOptimism(
          {&columns[0][at], &columns[1][at], &columns[2][at], &columns[3][at], &columns[4][at]},
          noise, optimism, size, &scores[at]);
    });
  }

  // Trying an item costs the least in a low slot, where it displaces the weakest rival.
  void Arrange(Candidates& candidates, std::span<const float> scores,
               std::span<uint32_t> list) const override {
    const std::span<const float> mean = candidates.Mean();
    const float kept = 0.4;
    std::ranges::sort(list, std::greater(),
                      [&](uint32_t i) { return mean[i] + kept * (scores[i] - mean[i]); });
  }

 private:
  float scale_;
};

}  // namespace

std::unique_ptr<Policy> MakeLifetime(PolicyParameters& parameters) {
  return std::make_unique<Lifetime>(parameters.Get("scale", 1, {0, 10}));
}

}  // namespace lede
