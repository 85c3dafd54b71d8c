// Figures from the papers that the policies come from.

#include <algorithm>

#include "policy/bayes2x2.h"
#include "policy/create.h"
#include "policy/gittins_index.h"
#include "policy/stored_candidates.h"
#include "tests/model/traffic.h"

namespace lede::testing {
namespace {

TEST(Published, GittinsIndexes) {
  const GittinsTable table(0.9);
  for (const auto& [a, b, index] : {std::tuple{1.0, 1.0, 0.7029},
                                    {2, 1, 0.8001},
                                    {3, 1, 0.8452},
                                    {1, 2, 0.5001},
                                    {2, 2, 0.6346},
                                    {1, 3, 0.3796}}) {
    EXPECT_NEAR(GittinsIndex(a, b, 0.9), index, 1e-4);
    const double mean = a / (a + b);
    EXPECT_NEAR(mean + table.Bonus(a, b) * std::sqrt(mean * (1 - mean) / (a + b + 1)), index,
                0.005);
  }
}

TEST(Published, TwoPeriodGains) {
  RateBelief item(0, 1);
  item.rate = 4.0 / 160;
  item.strength = 160;
  for (const auto& [views, gain] :
       {std::pair{50, 35.15}, {200, 85.98}, {500, 112.04}, {1000, 122.66}, {2000, 125.36}}) {
    EXPECT_NEAR(TwoPeriodGain(item, 0.03, views, 50'000), gain, 0.01);
  }
}

// Ten Bernoulli arms under one policy alone, with the plain counts that the papers give it.
struct Bandit {
  // The mean over seeds.
  double Regret(const std::string& policy_config, int seeds) const {
    const auto policy = Value(CreatePolicy(Text{policy_config}, BuiltInPolicies()));
    double regret = 0;
    for (int seed = 0; seed < seeds; ++seed) regret += Play(*policy, Random(seed));
    return regret / seeds;
  }

  double Play(const Policy& policy, Random random) const {
    StoredCandidates arms;
    std::vector<float> plays(10);
    std::vector<float> rewards(10);
    std::vector<float> scores(10);
    arms.mean = arms.variance = plays;
    for (int play = 0; play < play_count; ++play) {
      if (play % update_period == 0) Update(plays, rewards, arms);
      policy.Score(arms, random, scores);
      const auto arm = std::ranges::max_element(scores) - scores.begin();
      ++plays[arm];
      if (random.Uniform() < (arm == 3 ? best : others)) ++rewards[arm];
    }
    return (best - others) * (play_count - static_cast<double>(plays[3]));
  }

  // From a uniform prior.
  static void Update(const std::vector<float>& plays, const std::vector<float>& rewards,
                     StoredCandidates& arms) {
    arms.impressions = plays;
    arms.clicks = rewards;
    for (size_t arm = 0; arm < plays.size(); ++arm) {
      const float a = 1 + rewards[arm];
      const float b = 1 + plays[arm] - rewards[arm];
      arms.mean[arm] = std::log(a / b);
      arms.variance[arm] = 1 / a + 1 / b;
    }
  }

  double best;
  double others;
  int play_count;
  int update_period = 1;
};

// Auer, Cesa-Bianchi and Fischer (2002), read off their plots.
TEST(Published, Ucb1TunedRegret) {
  EXPECT_NEAR((Bandit{0.9, 0.8, 100'000}.Regret("name: 'ucb1_tuned'", 40)), 233, 23);
  EXPECT_NEAR((Bandit{0.55, 0.45, 100'000}.Regret("name: 'ucb1_tuned'", 40)), 215, 22);
}

// Chapelle and Li (2011), read off their figure 1.
TEST(Published, ThompsonRegret) {
  const std::string unscaled = "name: 'thompson' parameters { key: 'scale' value: 1 }";
  EXPECT_NEAR((Bandit{0.5, 0.4, 1'000'000, 100}.Regret(unscaled, 20)), 415, 83);
}

}  // namespace
}  // namespace lede::testing
