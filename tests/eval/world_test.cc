#include "eval/world.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/logistic.h"
#include "eval/headlines.h"
#include "tests/eval/worlds.h"

namespace lede {
namespace {

std::vector<absl::string_view> IdsOf(const std::vector<const Story*>& stories) {
  std::vector<absl::string_view> ids;
  ids.reserve(stories.size());
  for (const Story* story : stories) ids.emplace_back(story->item.id());
  return ids;
}

TEST(World, OpensFullAndKeepsItsSize) {
  const Scenario scenario = SmallScenario("stories { live: 1000 life_variation: 0.5 }");
  for (const Micros now : {Micros{0}, 10 * kHour}) {
    EXPECT_NEAR(World(scenario, 1, 0).AdvanceTo(now).size(), 1000, 40);
  }
}

TEST(World, NobodyClicksAStoryThatHasEnded) {
  const Scenario scenario = SmallScenario();
  World world(scenario, 1, 0);
  const Story story = *world.AdvanceTo(0).back();
  world.AdvanceTo(story.end_time - 1);
  EXPECT_GT(world.ClickChance({}, story.item.id()), 0);
  world.AdvanceTo(story.end_time);
  EXPECT_EQ(world.ClickChance({}, story.item.id()), 0);
}

TEST(World, EffectsHaveTheSpreadsThatTheyAreGiven) {
  for (const std::string taste : {"LINEAR", "CURVED", "FOLLOWS"}) {
    const Scenario scenario = SmallScenario(
        "stories { live: 3000 topics: 100 } readers { known: 3000 traits: 6 taste_spread: 0.5 "
        "taste: " +
        taste + " }");
    World world(scenario, 1, 0);
    Audience audience(scenario.world, 1);
    const std::vector<absl::string_view> ids = IdsOf(world.AdvanceTo(0));
    constexpr int kPairs = 60'000;
    double quality_variance = 0;
    double taste_variance = 0;
    for (int i = 0; i < kPairs; ++i) {
      const absl::string_view id = ids[i % ids.size()];
      const double plain = Logit(world.ClickChance({}, id));
      const double personal = Logit(world.ClickChance(audience.NextVisitor(), id));
      quality_variance += std::pow(plain - Logit(0.1), 2) / kPairs;
      taste_variance += std::pow(personal - plain, 2) / kPairs;
    }
    EXPECT_NEAR(std::sqrt(quality_variance), 0.8, 0.04) << taste;
    EXPECT_NEAR(std::sqrt(taste_variance), 0.5, 0.04) << taste;
  }
}

TEST(World, TheBestListIsTheBestOfAllLists) {
  const Scenario scenario = SmallScenario(R"(
      stories { live: 6 base_ctr: 0.3 } page { leave_after_click: 0.8 }
      readers { known: 5 anonymous_share: 0.5 traits: 3 taste_spread: 1 regions: 2 region_spread: 1
                device_spread: 1 })");
  World world(scenario, 1, 0);
  Audience audience(scenario.world, 1);
  std::vector<absl::string_view> ids = IdsOf(world.AdvanceTo(0));
  std::ranges::sort(ids);
  Random random(1);
  for (int visit = 0; visit < 20; ++visit) {
    const Visitor visitor = audience.NextVisitor();
    double most = 0;
    do {
      most = std::max(most, world.Expect(visitor, {ids.data(), 3}, random).shown);
    } while (std::ranges::next_permutation(ids).found);
    EXPECT_DOUBLE_EQ(world.Expect(visitor, {}, random).best, most);
  }
}

TEST(World, ReadersClickAsOftenAsExpectedInACascade) {
  const Scenario scenario =
      SmallScenario("stories { base_ctr: 0.4 } page { leave_after_click: 1 }");
  World world(scenario, 1, 0);
  std::vector<absl::string_view> page = IdsOf(world.AdvanceTo(0));
  page.resize(3);
  Random random(1);
  constexpr int kVisits = 40'000;
  size_t clicks = 0;
  for (int visit = 0; visit < kVisits; ++visit) {
    const size_t count = world.Browse({}, page, random).size();
    ASSERT_LE(count, 1);
    clicks += count;
  }
  EXPECT_NEAR(static_cast<double>(clicks) / kVisits, world.Expect({}, page, random).shown, 0.01);
}

TEST(World, AReaderTiresOfWhatTheyHaveSeenAndRead) {
  const Scenario scenario = SmallScenario("readers { known: 1 fatigue: 0.1 already_read: 2 }");
  World world(scenario, 1, 0);
  Audience audience(scenario.world, 1);
  const Visitor reader = audience.NextVisitor();
  const absl::string_view id = world.AdvanceTo(0).back()->item.id();
  const double fresh = Logit(world.ClickChance(reader, id));
  Random random(1);
  int looks = 1;
  for (; world.Browse(reader, {&id, 1}, random).empty(); ++looks) {
    EXPECT_NEAR(Logit(world.ClickChance(reader, id)), fresh - 0.1 * std::log(1 + looks), 1e-9);
  }
  EXPECT_NEAR(Logit(world.ClickChance(reader, id)), fresh - 0.1 * std::log(1 + looks) - 2, 1e-9);
}

TEST(World, BreakingNewsFadesAndStoriesAge) {
  for (const std::string fading :
       {"breaking_share: 1 breaking_lift: 2 breaking_hours: 1", "ageing: 1 ageing_hours: 1"}) {
    const Scenario scenario = SmallScenario("stories { " + fading + " }");
    World world(scenario, 1, 0);
    const std::string id = world.AdvanceTo(0).back()->item.id();
    const double young = Logit(world.ClickChance({}, id));
    world.AdvanceTo(2 * kHour);
    EXPECT_LT(Logit(world.ClickChance({}, id)), young - 0.4) << fading;
  }
}

TEST(Headlines, MadeUpWordsDiffer) {
  std::set<std::string> words;
  for (size_t number = 0; number < 200'000; number += 7) {
    ASSERT_TRUE(words.insert(MadeUpWord(number)).second) << number;
  }
}

}  // namespace
}  // namespace lede
