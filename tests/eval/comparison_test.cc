#include "eval/comparison.h"

#include <cmath>

#include "eval/calibration.h"
#include "tests/eval/worlds.h"

namespace lede {
namespace {

NamedConfig Uniform() {
  NamedConfig uniform{"uniform"};
  v1::ModuleConfig& module = *uniform.config.add_modules();
  module.set_name("box");
  module.mutable_policy()->set_name("uniform");
  return uniform;
}

TEST(Comparison, LearningWinsMostOfTheGapAndChanceNone) {
  const v1::WorldResults results =
      Compare(SmallScenario("visits: 10000"), {{"default"}, Uniform()}, {.count = 3}).value();
  EXPECT_GT(results.configs(0).gap_share().mean(), 0.5);
  EXPECT_NEAR(results.configs(1).gap_share().mean(), 0, 0.02);
  EXPECT_GT(results.configs(0).click_rate().mean(), 1.4 * results.configs(1).click_rate().mean());
}

TEST(Comparison, SumsUpSeeds) {
  const Scenario scenario = SmallScenario();
  const v1::ConfigResults both = Compare(scenario, {Uniform()}, {.count = 2})->configs(0);
  const v1::Estimate second = Compare(scenario, {Uniform()}, {2, 1})->configs(0).regret();
  const v1::Estimate& regret = both.regret();
  EXPECT_EQ(regret.by_seed(1), second.mean());
  EXPECT_FALSE(second.has_standard_error());
  EXPECT_NEAR(regret.mean(), (regret.by_seed(0) + regret.by_seed(1)) / 2, 1e-9);
  EXPECT_NEAR(regret.standard_error(), std::abs(regret.by_seed(0) - regret.by_seed(1)) / 2, 1e-9);
  EXPECT_EQ(both.periods().rbegin()->end_hour(), 6);
  EXPECT_NEAR(both.periods().rbegin()->cumulative_regret(), 4 * regret.mean(), 1e-6);
}

TEST(Comparison, RepeatsExactlyOnAnyNumberOfThreads) {
  const Scenario scenario = SmallScenario(R"(visits: 2000
      stories { rewritten_share: 0.3 retracted_share: 0.1 } page { click_delay_seconds: 30 }
      readers { known: 100 anonymous_share: 0.5 traits: 3 taste_spread: 1 supplies_factors: true
                device_spread: 0.3 fatigue: 0.3 }
      delivery { cache_seconds: 120 declared_crawler_share: 0.1 lost_beacon_share: 0.1
                 webhook_delay_seconds: 300 repeated_webhook_share: 0.3 })");
  const auto play = [&](size_t threads) {
    return Compare(scenario, {{"default"}}, {.count = 3, .thread_count = threads})->DebugString();
  };
  EXPECT_EQ(play(1), play(3));
}

TEST(Calibration, TheWorstDecileNeedsAThousandClicks) {
  CalibrationTally tally;
  for (int decile = 0; decile < 10; ++decile) {
    const int clicks = 500 * (decile + 1);
    const double bias = decile == 0 ? 0.5 : decile == 4 ? 1.08 : 0.97;
    CalibrationTally part;
    for (int i = 0; i < 10'000; ++i) part.Add(bias * clicks / 10'000, i < clicks);
    tally += part;
  }
  const v1::Calibration calibration = tally.ByDecile();
  ASSERT_EQ(calibration.deciles_size(), 10);
  EXPECT_EQ(calibration.deciles(0).clicks(), 500);
  EXPECT_NEAR(calibration.worst_ratio(), 1.08, 1e-9);
  EXPECT_FALSE(CalibrationTally().ByDecile().has_worst_ratio());
}

}  // namespace
}  // namespace lede
