#include "lede/policy.h"
#include "policy/scores.h"

namespace lede {
namespace {

// A baseline: every list is random.
class Uniform final : public Policy {
 public:
  void Score(Candidates& /*candidates*/, Random& random, std::span<float> scores) const override {
    ScoreAtRandom(random, scores);
  }

  double RandomShare(const Candidates& /*candidates*/) const override { return 1; }
};

}  // namespace

std::unique_ptr<Policy> MakeUniform(PolicyParameters& /*parameters*/) {
  return std::make_unique<Uniform>();
}

}  // namespace lede
