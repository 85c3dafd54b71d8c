#include <algorithm>
#include <cmath>
#include <numeric>

#include "lede/policy.h"
#include "policy/scores.h"

namespace lede {
namespace {

// UCB1 and UCB1-Tuned (Auer, Cesa-Bianchi and Fischer, 2002), on counts alone. Time is counted in
// the impressions of the candidates, so it does not grow with items that are gone.
class Ucb1 final : public Policy {
 public:
  explicit Ucb1(bool is_tuned) : is_tuned_(is_tuned) {}

  void Score(Candidates& candidates, Random& random, std::span<float> scores) const override {
    const std::span<const float> impressions = candidates.Impressions();
    const std::span<const float> clicks = candidates.Clicks();
    const double log_time = std::log(std::accumulate(impressions.begin(), impressions.end(), 2.0));
    for (size_t i = 0; i < scores.size(); ++i) {
      const double plays = std::max(impressions[i], 0.01F);
      const double rate = std::min(clicks[i] / plays, 1.0);
      const double doubt = log_time / plays;
      const double variance =
          is_tuned_ ? std::min(0.25, rate * (1 - rate) + std::sqrt(2 * doubt)) : 2;
      scores[i] = static_cast<float>(rate + std::sqrt(doubt * variance));
    }
    BreakTies(random, scores);
  }

 private:
  bool is_tuned_;
};

}  // namespace

std::unique_ptr<Policy> MakeUcb1(PolicyParameters& /*parameters*/) {
  return std::make_unique<Ucb1>(false);
}

std::unique_ptr<Policy> MakeUcb1Tuned(PolicyParameters& /*parameters*/) {
  return std::make_unique<Ucb1>(true);
}

}  // namespace lede
