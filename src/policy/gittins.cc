#include <optional>

#include "lede/policy.h"
#include "policy/gittins_index.h"
#include "policy/scores.h"

namespace lede {
namespace {

// Ranks by the Gittins index of the Beta distribution that matches each posterior. With a discount
// the index is the exact one. Without, each item's horizon is the traffic left in its life.
class Gittins final : public Policy {
 public:
  explicit Gittins(double discount) {
    if (discount > 0) table_.emplace(discount);
  }

  void Score(Candidates& candidates, Random& random, std::span<float> scores) const override {
    const std::span<const float> mean = candidates.Mean();
    const std::span<const float> variance = candidates.Variance();
    const std::span<const float> seconds_left = candidates.SecondsLeft();
    for (size_t i = 0; i < scores.size(); ++i) {
      const RateBelief belief(mean[i], variance[i]);
      const double a = belief.rate * belief.strength;
      const double b = belief.strength - a;
      const double horizon = seconds_left[i] * candidates.prospects.impressions_per_second;
      const double bonus = table_ ? table_->Bonus(a, b) : ApproximateGittinsBonus(a, b, horizon);
      scores[i] = static_cast<float>(belief.rate + bonus * belief.deviation());
    }
    BreakTies(random, scores);
  }

 private:
  std::optional<GittinsTable> table_;
};

}  // namespace

std::unique_ptr<Policy> MakeGittins(PolicyParameters& parameters) {
  return std::make_unique<Gittins>(parameters.Get("discount", 0, {0, 0.99}));
}

}  // namespace lede
