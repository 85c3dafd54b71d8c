#include "eval/world.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include "eval/headlines.h"

namespace lede {
namespace {

constexpr absl::Time kStart = absl::FromUnixSeconds(1'700'000'000);

std::vector<std::string> Ids(const v1::UpsertItemsRequest& stories) {
  std::vector<std::string> ids;
  for (const v1::Item& item : stories.items()) ids.push_back(item.id());
  return ids;
}

TEST(World, IsFixedByItsSeed) {
  const auto describe = [](uint64_t seed) {
    World world({.seed = seed, .known_readers = 5}, kStart);
    return world.AdvanceTo(kStart).DebugString() + world.KnownReaders().DebugString();
  };
  EXPECT_EQ(describe(1), describe(1));
  EXPECT_NE(describe(1), describe(2));
}

TEST(World, KeepsThePoolFullAsStoriesComeAndGo) {
  World world({.live_stories = 7, .story_life = absl::Hours(1)}, kStart);
  const SimulatedReader reader = world.DrawVisitor();
  std::vector<std::string> published;
  for (const int minutes : {0, 1, 9, 59, 60, 61, 600}) {
    for (const std::string& id : Ids(world.AdvanceTo(kStart + absl::Minutes(minutes)))) {
      published.push_back(id);
    }
    const auto is_live = [&](const std::string& id) {
      return world.ClickChance(reader, id, 0) > 0;
    };
    EXPECT_EQ(std::count_if(published.begin(), published.end(), is_live), 7) << minutes;
    EXPECT_TRUE(std::all_of(published.end() - 7, published.end(), is_live)) << minutes;
  }
  EXPECT_EQ(published.size(), 21);
}

TEST(World, ClicksAtTheBaseRateFallingBySlot) {
  World world({.base_ctr = 0.2, .quality_spread = 0, .taste_spread = 0, .slot_decay = 0.5}, kStart);
  const std::string id = Ids(world.AdvanceTo(kStart))[0];
  EXPECT_DOUBLE_EQ(world.ClickChance(world.DrawVisitor(), id, 0), 0.2);
  EXPECT_DOUBLE_EQ(world.ClickChance(world.DrawVisitor(), id, 2), 0.05);
}

TEST(World, ATasteLiftsOnlyItsOwnTopic) {
  World world({}, kStart);
  const v1::UpsertItemsRequest stories = world.AdvanceTo(kStart);
  const SimulatedReader indifferent{.taste = {}};
  const SimulatedReader fan{.taste = {0, 0, 1}};
  for (const v1::Item& item : stories.items()) {
    EXPECT_EQ(world.ClickChance(fan, item.id(), 0) > world.ClickChance(indifferent, item.id(), 0),
              item.topics(0) == TopicName(2));
  }
}

TEST(World, BestExpectedClicksMatchesAnExhaustiveSearch) {
  World world({.live_stories = 5}, kStart);
  std::vector<std::string> ids = Ids(world.AdvanceTo(kStart));
  for (const int slot_count : {1, 3, 5, 9}) {
    const SimulatedReader reader = world.DrawVisitor();
    double best = 0;
    do {
      double clicks = 0;
      for (int slot = 0; slot < std::min(slot_count, 5); ++slot) {
        clicks += world.ClickChance(reader, ids[slot], slot);
      }
      best = std::max(best, clicks);
    } while (std::next_permutation(ids.begin(), ids.end()));
    EXPECT_DOUBLE_EQ(world.BestExpectedClicks(reader, slot_count), best);
  }
}

TEST(World, MixesAnonymousAndKnownVisitors) {
  World world({.known_readers = 1, .anonymous_share = 0.8}, kStart);
  const v1::User known = world.KnownReaders().users(0);
  int anonymous = 0;
  for (int visit = 0; visit < 10'000; ++visit) {
    const SimulatedReader reader = world.DrawVisitor();
    anonymous += reader.user_id.empty();
    ASSERT_EQ(reader.user_id == known.id(), reader.taste[0] == known.factors(0));
  }
  EXPECT_NEAR(anonymous, 8000, 160);
}

TEST(Headlines, DoNotRepeatSoon) {
  std::set<std::string> headlines;
  for (size_t topic = 0; topic < kTopicCount; ++topic) {
    for (size_t number = 5; number < 41; ++number) headlines.insert(InventHeadline(topic, number));
  }
  EXPECT_EQ(headlines.size(), 36 * kTopicCount);
}

}  // namespace
}  // namespace lede
