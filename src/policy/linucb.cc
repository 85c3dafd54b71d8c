#include <cmath>

#include "lede/policy.h"
#include "policy/scores.h"

namespace lede {
namespace {

// LinUCB (Li, Chu, Langford and Schapire, 2010): the expected click plus some deviations of it.
// The regression is the module's click model, so it is hybrid unless that model is disjoint.
class LinUcb final : public Policy {
 public:
  explicit LinUcb(double alpha) : alpha_(alpha) {}

  void Score(Candidates& candidates, Random& random, std::span<float> scores) const override {
    const std::span<const float> mean = candidates.Mean();
    const std::span<const float> variance = candidates.Variance();
    for (size_t i = 0; i < scores.size(); ++i) {
      const RateBelief belief(mean[i], variance[i]);
      scores[i] = static_cast<float>(belief.rate + alpha_ * belief.deviation());
    }
    BreakTies(random, scores);
  }

 private:
  double alpha_;
};

}  // namespace

std::unique_ptr<Policy> MakeLinUcb(PolicyParameters& parameters) {
  return std::make_unique<LinUcb>(parameters.Get("alpha", 2, {0, 100}));
}

}  // namespace lede
