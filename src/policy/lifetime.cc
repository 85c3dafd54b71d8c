#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/simd.h"
#include "kernels/top.h"
#include "lede/policy.h"
#include "policy/scores.h"

namespace lede {
namespace {

constexpr float kOptimismInOrder = 0.4F;
// However large the pool, only so many items at a time are worth trying.
constexpr size_t kMostRivals = 100;

// Optimism in proportion to the use that is left for what it would learn: it explores most on
// young items in heavy traffic, and not at all on an item about to expire.
class Lifetime final : public Policy {
 public:
  explicit Lifetime(double scale) : scale_(static_cast<float>(scale)) {}

  void Score(Candidates& candidates, Random& random, std::span<float> scores) const override {
    const Prospects& prospects = candidates.prospects;
    // What each item's fair share of a second's traffic would tell of each of its weights. A longer
    // list explores more by itself, and loses less by missing one good item.
    const auto shares = static_cast<float>(std::min(scores.size(), kMostRivals) * prospects.slots *
                                           (1 + prospects.feature_count)) *
                        std::sqrt(static_cast<float>(prospects.slots));
    const double information = prospects.impressions_per_second * prospects.click_rate *
                               (1 - prospects.click_rate) / shares;
    const Optimism optimism{.information_per_second = static_cast<float>(information),
                            .on_noise = 0.25F * scale_ * kNoiseScale,
                            .on_deviation = 0.75F * scale_,
                            .on_base_deviation = 0.5F * scale_};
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
    SortByKey(list, [&](uint32_t i) { return mean[i] + kOptimismInOrder * (scores[i] - mean[i]); });
  }

 private:
  float scale_;
};

}  // namespace

std::unique_ptr<Policy> MakeLifetime(PolicyParameters& parameters) {
  return std::make_unique<Lifetime>(parameters.Get("scale", 1, {0, 10}));
}

}  // namespace lede
