#include "policy/bayes2x2.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace lede {
namespace {

// So many challengers, drawn at random, stand in for all of them.
constexpr size_t kChallengers = 16;
constexpr double kMaxChallengedShare = 0.5;
// The first period is as long as it takes to hear from it; the second is the rest of an item's
// life.
constexpr double kFirstPeriodSeconds = 300;
constexpr double kMaxSecondPeriodSeconds = 6 * 3600;

// After Agarwal, Chen and Elango (2009). The best mean is taken as known, and each other item
// displaces it from the first slot in a share of visits that follows its best two-period plan.
class Bayes2x2 final : public Policy {
 public:
  explicit Bayes2x2(double rho) : rho_(rho) {}

  void Score(Candidates& candidates, Random& random, std::span<float> scores) const override {
    ScoreByDeviations(candidates, 0, kTieBreak, random, scores);
    const auto leader = std::ranges::max_element(scores);
    const double known_rate = RateBelief(*leader, 1).rate;
    double draw = random.Uniform();
    if (draw >= kMaxChallengedShare) return;
    const double weight = rho_ * static_cast<double>(scores.size()) / kChallengers;
    for (size_t tried = 0; tried < kChallengers; ++tried) {
      const size_t item = random.Below(static_cast<uint32_t>(scores.size()));
      if (&scores[item] == &*leader) continue;
      draw -= weight * BestShare(candidates, item, known_rate);
      if (draw >= 0) continue;
      scores[item] = *leader + 1;
      return;
    }
  }

 private:
  // The gain can dip before it rises, so the whole grid is tried.
  static double BestShare(Candidates& candidates, size_t item, double known_rate) {
    const RateBelief belief(candidates.Mean()[item], candidates.Variance()[item]);
    const double pace = candidates.prospects.impressions_per_second;
    const double later_views =
        pace * std::min<double>(candidates.SecondsLeft()[item], kMaxSecondPeriodSeconds);
    // In thin traffic a period is stretched until it could teach something.
    const double views = std::max(pace * kFirstPeriodSeconds, 0.5 / known_rate);
    std::pair<double, double> best = {0, 0};
    for (int step = 0; step < 8; ++step) {
      const double share = std::ldexp(1, -step);
      const double gain = TwoPeriodGain(belief, known_rate, share * views, later_views);
      if (gain > best.first) best = {gain, share};
    }
    return best.second;
  }

  double rho_;
};

}  // namespace

double TwoPeriodGain(const RateBelief& item, double known_rate, double views, double later_views) {
  const double lead = item.rate - known_rate;
  const double spread = std::sqrt(item.rate / item.strength * views / (item.strength + views));
  const double z = lead / spread / std::numbers::sqrt2;
  const double density = std::exp(-z * z) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
  return views * lead + later_views * (spread * density + lead * std::erfc(-z) / 2);
}

std::unique_ptr<Policy> MakeBayes2x2(PolicyParameters& parameters) {
  return std::make_unique<Bayes2x2>(parameters.Get("rho", 0.1, {0, 1}));
}

}  // namespace lede
