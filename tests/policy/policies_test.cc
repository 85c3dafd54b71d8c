#include "tests/model/traffic.h"

namespace lede::testing {
namespace {

using ::testing::ElementsAre;

std::string Using(const std::string& policy) {
  return "modules { name: 'home' policy { " + policy + " } }";
}

TEST(CallerOrder, KeepsTheOrderOfCandidatesOrElseShowsNewestFirst) {
  Portal portal(Using("name: 'caller_order'"));
  portal.Upsert("id: 'old'" + At("publish_time", -kHour));
  portal.Upsert("id: 'new'" + At("publish_time", -kSecond));
  portal.Upsert("id: 'mid'" + At("publish_time", -kMinute));
  EXPECT_THAT(portal.Shown("candidate_ids: ['mid', 'gone', 'old', 'new', 'mid']"),
              ElementsAre("mid", "old", "new"));
  EXPECT_THAT(portal.Shown(), ElementsAre("new", "mid", "old"));
}

TEST(Policies, TreatItemsThatAreAlikeAlike) {
  for (const std::string name :
       {"uniform", "thompson", "ucb", "epsilon_greedy", "lifetime", "linucb", "ucb1"}) {
    Portal portal(Using("name: '" + name + "'"));
    portal.AddItems(600);
    std::vector<int> shown(600);
    for (int i = 0; i < 3000; ++i) {
      for (const auto& id : portal.Shown("count: 10 no_learning: true")) ++shown[NumberOf(id)];
    }
    double chi_square = 0;
    for (const int count : shown) chi_square += (count - 50) * (count - 50) / 50.0;
    EXPECT_NEAR(chi_square, 590, 4 * std::sqrt(2 * 600)) << name;
  }
}

TEST(EpsilonGreedy, ExploresAtItsRate) {
  Portal portal(Using("name: 'epsilon_greedy' parameters { key: 'epsilon' value: 0.2 }"));
  portal.AddItems(2);
  Traffic traffic(portal, Traffic::Alike({0, -4}));
  traffic.Run(1000);
  EXPECT_NEAR(traffic.Run(5000).share_of_gap(), 0.8, 0.03);
}

TEST(Policies, KeepAFloorOfRandomListsUnlessToldOtherwise) {
  const auto random_share = [](const std::string& policy) {
    Portal portal(Using(policy));
    portal.AddItems(2);
    Traffic(portal, Traffic::Alike({0, -6})).Run(2000);
    return 2 * (1 - portal.Recommend("explain: true candidate_ids: ['item0', 'item1']")
                        .items(0)
                        .probability());
  };
  EXPECT_NEAR(random_share(""), 0.002, 1e-6);
  EXPECT_NEAR(random_share("random_share: 0.02"), 0.02, 1e-6);
  EXPECT_EQ(random_share("random_share: 0"), 0);
  EXPECT_EQ(random_share("name: 'caller_order'"), 0);
}

TEST(Lifetime, TriesANewItemOnlyIfThereIsTimeToGainFromIt) {
  Portal portal(Using("random_share: 0"));
  portal.AddItems(6);
  Traffic(portal, Traffic::Alike({-2.3, -3.3, -3.5, -2.9, -3.1, -2.7})).Run(20'000);
  const Micros now = portal.now - kStart;
  portal.Upsert("id: 'lasting'" + At("expire_time", now + kDay));
  portal.Upsert("id: 'ending'" + At("publish_time", now - kMinute) +
                At("expire_time", now + kSecond));
  EXPECT_THAT(portal.Shown("count: 1 no_learning: true exclude_ids: 'ending'"),
              ElementsAre("lasting"));
  EXPECT_THAT(portal.Shown("count: 1 no_learning: true exclude_ids: 'lasting'"),
              ElementsAre("item0"));
}

// Shows what expires first, and of those what has had the fewest impressions and clicks.
class Urgent final : public Policy {
  void Score(Candidates& candidates, Random& /*random*/, std::span<float> scores) const override {
    for (size_t i = 0; i < scores.size(); ++i) {
      scores[i] =
          -(candidates.SecondsLeft()[i] + candidates.Impressions()[i] + 2 * candidates.Clicks()[i]);
    }
  }
};

TEST(Policies, CanBePluggedIn) {
  EngineOptions options{.client_clock = true};
  options.policies["urgent"] = [](PolicyParameters&) { return std::make_unique<Urgent>(); };
  const auto store = NewMemoryStore();
  auto engine = Value(Engine::Open(Text{Using("name: 'urgent' random_share: 0")}, *store, options));
  Value(engine->Call<v1::UpsertItemsRequest>(
      &Engine::UpsertItems, Text{"items { id: 'a'" + At("expire_time", 102'500'000) +
                                 "} items { id: 'b'" + At("expire_time", 100 * kSecond) + "}"}));
  const auto recommend = [&](const std::string& more = "") {
    return Value(engine->Call<v1::RecommendRequest>(
        &Engine::Recommend, Text{"module: 'home' count: 1" + At("time", 0) + more}));
  };
  recommend("no_learning: true");  // Starts the clock.
  const v1::RecommendResponse first = recommend();
  EXPECT_THAT(IdsOf(first), ElementsAre("b"));
  v1::FeedbackRequest click;
  *click.add_events() = EventOn(first);
  Value(engine->Call(&Engine::Feedback, click));
  EXPECT_THAT(IdsOf(recommend()), ElementsAre("a"));

  // Its data opens without the plug-in.
  engine.reset();
  engine = Value(Engine::Open({}, *store, {.client_clock = true}));
  EXPECT_EQ(recommend().items_size(), 1);
}

}  // namespace
}  // namespace lede::testing
