#include "lede/policy.h"
#include "policy/scores.h"

namespace lede {
namespace {

// Ranks by the mean, except for a share of lists that are random throughout.
class EpsilonGreedy final : public Policy {
 public:
  explicit EpsilonGreedy(double epsilon) : epsilon_(epsilon) {}

  void Score(Candidates& candidates, Random& random, std::span<float> scores) const override {
    ScoreByDeviations(candidates, 0, kTieBreak, random, scores);
  }

  double RandomShare(const Candidates& /*candidates*/) const override { return epsilon_; }

 private:
  double epsilon_;
};

}  // namespace

std::unique_ptr<Policy> MakeEpsilonGreedy(PolicyParameters& parameters) {
  return std::make_unique<EpsilonGreedy>(parameters.Get("epsilon", 0.05, {0, 1}));
}

}  // namespace lede
