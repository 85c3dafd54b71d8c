#include "lede/policy.h"
#include "policy/scores.h"

namespace lede {
namespace {

// Ranks by a draw from each posterior. The full deviation explores more than pays on stories that
// expire, so by default it is scaled down.
class Thompson final : public Policy {
 public:
  explicit Thompson(double scale) : scale_(static_cast<float>(scale)) {}

  void Score(Candidates& candidates, Random& random, std::span<float> scores) const override {
    ScoreByDeviations(candidates, 0, scale_, random, scores);
  }

 private:
  float scale_;
};

}  // namespace

std::unique_ptr<Policy> MakeThompson(PolicyParameters& parameters) {
  return std::make_unique<Thompson>(parameters.Get("scale", 0.7, {0, 10}));
}

}  // namespace lede
