#include <algorithm>
#include <cmath>

#include "lede/policy.h"
#include "policy/scores.h"

namespace lede {
namespace {

// After Langford and Zhang (2007): greedy, with a random share that falls as the cube root of the
// impressions. A coin replaces their fixed schedule, whose probabilities would all be 0 or 1.
class EpochGreedy final : public Policy {
 public:
  explicit EpochGreedy(double pace) : pace_(pace) {}

  void Score(Candidates& candidates, Random& random, std::span<float> scores) const override {
    ScoreByDeviations(candidates, 0, kTieBreak, random, scores);
  }

  double RandomShare(const Candidates& candidates) const override {
    const auto items = static_cast<double>(candidates.size());
    return std::min(1.0, std::cbrt(pace_ * items / (1 + candidates.prospects.impressions)));
  }

 private:
  double pace_;
};

}  // namespace

std::unique_ptr<Policy> MakeEpochGreedy(PolicyParameters& parameters) {
  return std::make_unique<EpochGreedy>(parameters.Get("c", 1, {0, 1e6}));
}

}  // namespace lede
