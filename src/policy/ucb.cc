#include "lede/policy.h"
#include "policy/scores.h"

namespace lede {
namespace {

// Ranks by an upper bound of each posterior, some number of deviations above its mean.
class Ucb final : public Policy {
 public:
  explicit Ucb(double deviations) : deviations_(static_cast<float>(deviations)) {}

  void Score(Candidates& candidates, Random& random, std::span<float> scores) const override {
    ScoreByDeviations(candidates, deviations_, kTieBreak, random, scores);
  }

 private:
  float deviations_;
};

}  // namespace

std::unique_ptr<Policy> MakeUcb(PolicyParameters& parameters) {
  return std::make_unique<Ucb>(parameters.Get("deviations", 1.5, {0, 10}));
}

}  // namespace lede
