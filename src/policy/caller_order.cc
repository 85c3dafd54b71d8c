#include <algorithm>

#include "lede/policy.h"

namespace lede {
namespace {

// A baseline: the order of candidate_ids or, without them, newest first.
class CallerOrder final : public Policy {
 public:
  void Score(Candidates& candidates, Random& /*random*/, std::span<float> scores) const override {
    ScoreWithoutExploring(candidates, scores);
  }

  void ScoreWithoutExploring(Candidates& candidates, std::span<float> scores) const override {
    const std::span<const float> order = candidates.CallerOrder();
    std::transform(order.begin(), order.end(), scores.begin(), std::negate());
  }

  double RandomFloor() const override { return 0; }
};

}  // namespace

std::unique_ptr<Policy> MakeCallerOrder(PolicyParameters& /*parameters*/) {
  return std::make_unique<CallerOrder>();
}

}  // namespace lede
