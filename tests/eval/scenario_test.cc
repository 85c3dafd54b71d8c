#include "eval/scenario.h"

#include <gmock/gmock.h>

#include "tests/eval/worlds.h"

namespace lede {
namespace {

using ::testing::HasSubstr;

TEST(Scenario, EveryBuiltInWorldIsValid) {
  ASSERT_GE(BuiltInWorlds().size(), 8);
  for (const std::string& name : BuiltInWorlds()) {
    const absl::StatusOr<Scenario> scenario = LoadScenario(name);
    if (name == "upworthy" && absl::IsFailedPrecondition(scenario.status())) continue;
    ASSERT_TRUE(scenario.ok()) << scenario.status();
    EXPECT_FALSE(scenario->world.description().empty()) << name;
  }
}

TEST(Scenario, ABadValueIsNamed) {
  for (const auto& [changes, message] : std::vector<std::pair<std::string, std::string>>{
           {"hours: nan", "hours is nan"},
           {"step_seconds: 86400", "the number of steps"},
           {"stories { base_ctr: 1 }", "stories.base_ctr is 1"},
           {"stories { ageing: 0.3 }", "stories.ageing_hours is 0"},
           {"stories { breaking_share: 0.1 }", "stories.breaking_hours is 0"},
           {"stories { vocabulary: 0 topics: 7 }", "stories.topics (with no vocabulary) is 7"},
           {"stories { live: 100000 life_hours: 0.01 }", "the number of stories"},
           {"stories { topics: 2 } readers { taste: FOLLOWS }", "stories.topics"},
           {"readers { taste: 9 }", "readers.taste"},
           {"readers { taste_spread: 1 }", "readers.traits is 0"},
           {"readers { known: -1 }", "readers.known is -1"},
           {"page { slots: 101 }", "page.slots is 101: give a value from 1 to 100"},
           {"delivery { lost_beacon_share: 2 }", "delivery.lost_beacon_share"}}) {
    EXPECT_THAT(std::string(CheckWorld(SmallWorld(changes)).message()), HasSubstr(message));
  }
}

TEST(Scenario, APlainWorldAddsOnlyAModuleToTheConfig) {
  EXPECT_EQ(FitConfig({}, SmallWorld("")).ShortDebugString(), R"(modules { name: "home" })");
}

TEST(Scenario, TheConfigLearnsWhatDescribesThePortal) {
  const v1::World world = SmallWorld(R"(readers { traits: 5 supplies_factors: true }
      page { click_delay_seconds: 3600 } delivery { cache_seconds: 60 })");
  v1::Config config = FitConfig({}, world);
  EXPECT_EQ(config.factor_count(), 5);
  EXPECT_EQ(config.modules(0).impressions(), v1::ModuleConfig::REPORTED);
  EXPECT_EQ(config.modules(0).click_window().seconds(), 30 * 3600);

  config.mutable_modules(0)->mutable_click_window()->set_seconds(60);
  EXPECT_EQ(FitConfig(config, world).modules(0).click_window().seconds(), 60);
}

}  // namespace
}  // namespace lede
