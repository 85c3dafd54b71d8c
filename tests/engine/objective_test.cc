#include "absl/strings/str_cat.h"
#include "tests/engine/faulty_store.h"
#include "tests/support/readership.h"

namespace lede::testing {
namespace {

using ::testing::HasSubstr;
using Result = v1::EventResult;

std::string Config(const std::string& module) {
  return "event_types: 'subscription' journal { probabilities_per_second: 0 } "
         "modules { name: 'home' " +
         module + " }";
}

std::string Weight(const std::string& type, double weight) {
  return absl::StrCat(" weights { key: '", type, "' value: ", weight, " } ");
}

// The benchmark `objective` measures this closely, on more and longer runs.
TEST(Objective, HoldsAClickFloorAndWinsMostOfWhatALinearProgrammeCould) {
  double clicks_kept = 0, gain = 0, possible_gain = 0;
  for (int seed = 1; seed <= 4; ++seed) {
    const auto shaping = Readership(seed, 1 + seed % 3).Shape(300'000);
    ASSERT_TRUE(shaping);
    clicks_kept += shaping->clicks_kept / 4;
    gain += shaping->gain;
    possible_gain += shaping->possible_gain;
  }
  EXPECT_NEAR(clicks_kept, 0.9, 0.02);
  EXPECT_GT(gain / possible_gain, 0.75);
}

TEST(Objective, HoldsAQuotaAndSaysWhenItCannot) {
  for (const int slots : {1, 4}) {
    Portal portal(
        Config("objective { quotas { topic: 'News' min_share: 0.15 } "
               "quotas { source: 'nobody' min_share: 0.1 } }"));
    EXPECT_NEAR(Readership(1, slots).Visit(portal, 60'000).local_share, 0.15, 0.005);
    const auto constraints = portal.Call(&Engine::ListModules, "").modules(0).constraints();
    EXPECT_THAT(constraints[0].text(), HasSubstr("15%"));
    EXPECT_FALSE(constraints[0].is_infeasible());
    EXPECT_TRUE(constraints[1].is_infeasible());
  }
}

TEST(Objective, TheTradeOffCurveIsNearTheTrueOne) {
  Portal portal(
      Config("policy { name: 'epsilon_greedy' parameters { key: 'epsilon' value: 0.7 } }"));
  EXPECT_ANY_THROW(portal.Call(&Engine::GetTradeOff, "module: 'home'"));
  Readership readers(2, 2);
  readers.Visit(portal, 150'000);
  const auto curve = portal.Call(&Engine::GetTradeOff, "module: 'home'");
  const auto& points = curve.points();
  EXPECT_NEAR(points[0].first() / 1000, readers.PlanAt(1e9).clicks, 0.02);
  EXPECT_NEAR(points.rbegin()->second() / 1000 / readers.PlanAt(0).dwell, 1, 0.12);
  EXPECT_GT(points.rbegin()->second(), points[0].second());
  EXPECT_EQ(curve.current().first(), points[0].first());
  for (int i = 1; i < points.size(); ++i)
    EXPECT_LE(points[i].first(), points[i - 1].first() + 1e-6);
}

// Clicks item0 in every second showing and item1 in every fourth, whose readers also do `deed`.
void ClickBoth(Portal& portal, const std::string& deed) {
  portal.AddItems(2);
  for (int i = 0; i < 800; ++i, portal.now += kSecond) {
    const auto reply = portal.Recommend("candidate_ids: '" + ItemId(i % 2) + "'");
    if (i / 2 % (i % 2 == 0 ? 2 : 4) != 0) continue;
    portal.Report(EventOn(reply));
    if (i % 2 == 1) portal.Report(EventOn(reply), deed);
  }
}

TEST(Objective, ABlendRanksByClicksTimesWorth) {
  for (const double weight : {0.8, 1.3}) {
    Portal portal(Config("objective {" + Weight("click", 1) + Weight("share", weight) + "}"));
    ClickBoth(portal, "type: 'share'");
    const auto reply = portal.Recommend("dry_run: true explain: true count: 1");
    EXPECT_EQ(reply.items(0).item_id(), weight > 1 ? "item1" : "item0");
    EXPECT_EQ(reply.items(0).explanation().reason() == "objective", weight > 1);
    EXPECT_NEAR(portal.Stats("item1").per_click().at("share"), 1, 0.1);
  }
}

TEST(Objective, OneLongDwellIsCappedAndHeartbeatsCountOnce) {
  const auto store = std::make_shared<FaultyStore>();
  Portal portal(Config("outcomes { event: 'dwell' cap: 100 }"), 1, store);
  ClickBoth(portal, "type: 'dwell' value: 40");
  const auto reply = portal.Recommend("candidate_ids: 'item1'");
  portal.Report(EventOn(reply));
  for (const char* value : {"value: 50", "value: 90", "value: 90000"})
    portal.Report(EventOn(reply, 0, "dwell"), value);
  const v1::ItemStats stats = portal.Stats("item1");
  EXPECT_NEAR(stats.per_click().at("dwell"), 40.6, 0.5);
  EXPECT_EQ(stats.events().at("dwell").value(), 100 * 40 + 90000);
  EXPECT_EQ(Portal(Config(""), 1, store->AfterKill()).Stats("item1").DebugString(),
            stats.DebugString());
}

constexpr char kSubscriptions[] = "outcomes { event: 'subscription' window { seconds: 604800 } }";

TEST(Outcomes, EachHasItsOwnWindow) {
  Portal portal(Config(kSubscriptions));
  portal.AddItems(1);
  const auto reply = portal.Recommend();
  EXPECT_EQ(portal.Report(EventOn(reply, 0, "share"), At("time", kHour)), Result::LATE);
  EXPECT_EQ(portal.Report(EventOn(reply, 0, "subscription"), At("time", kDay)), Result::ACCEPTED);
}

TEST(Outcomes, ALaterSubscriptionGoesToTheReadersLastClick) {
  const auto store = std::make_shared<FaultyStore>();
  Portal portal(Config(kSubscriptions), 1, store);
  portal.AddItems(3);
  const auto click = [&](const char* item, const std::string& reader) {
    portal.now += kMinute;
    return EventOn(portal.Recommend(absl::StrCat("candidate_ids: '", item, "' ", reader)));
  };
  const auto subscription = [](const std::string& more) {
    return v1::Event(Text{"type: 'subscription' value: 9 " + more});
  };
  const auto credit = [](Portal& of, const char* item) {
    const auto events = of.Stats(item).events();
    return events.contains("subscription") ? events.at("subscription").value() : 0;
  };
  portal.Report(click("item0", "user_id: 'ann'"));
  portal.Report(click("item1", "session_id: 's'"));
  portal.Call(&Engine::MergeUsers, "merges { user_id: 'ann' from_session_id: 's' }");
  portal.Send({click("item2", "user_id: 'bo'"), subscription("user_id: 'bo'")});
  EXPECT_EQ(credit(portal, "item2"), 9);
  const std::string before_next_click = At("time", portal.now - kStart + 1);
  portal.Report(click("item0", "user_id: 'bo'"));
  portal.Report(subscription("user_id: 'bo'" + before_next_click));
  EXPECT_EQ(credit(portal, "item2"), 18);

  Portal later(Config(kSubscriptions), 1, store->AfterPowerCut());
  const v1::Event ann = subscription("user_id: 'ann'" + At("time", 3 * kDay));
  EXPECT_EQ(later.Report(ann), Result::ACCEPTED);
  EXPECT_EQ(later.Report(ann), Result::DUPLICATE);
  EXPECT_EQ(later.Report(subscription("user_id: 'ann'" + At("time", 8 * kDay))), Result::ACCEPTED);
  EXPECT_EQ(later.Report(subscription("user_id: 'stranger'")), Result::ACCEPTED);
  EXPECT_EQ(later.Report(subscription("")), Result::INVALID);
  EXPECT_EQ(later.Report(Text{"type: 'share' user_id: 'ann'"}), Result::INVALID);
  EXPECT_EQ(credit(later, "item0"), 0);
  EXPECT_EQ(credit(later, "item1"), 9);
}

TEST(Outcomes, ANewStoryIsNotMarkedDownWhileItsOutcomesAreOnTheirWay) {
  Portal portal(Config(kSubscriptions));
  portal.AddItems(2);
  const auto click_many = [&](const std::string& item) {
    std::vector<v1::Event> clicks(400);
    for (v1::Event& click : clicks)
      click = EventOn(portal.Recommend("candidate_ids: '" + item + "'"));
    portal.Send(clicks);
    return clicks;
  };
  const std::vector<v1::Event> old = click_many("item0");
  for (int i = 0; i < 100; ++i)
    portal.Report(old[i], "type: 'subscription'" + At("time", kDay + i * kMinute));
  portal.now += 4 * kDay;
  click_many("item1");
  portal.now += 5 * kMinute;
  portal.Recommend();
  EXPECT_NEAR(portal.Stats("item1").per_click().at("subscription") /
                  portal.Stats("item0").per_click().at("subscription"),
              0.8, 0.3);
}

TEST(Objective, BadConfigsAreRefusedByName) {
  const std::pair<std::string, std::string> errors[] = {
      {"objective {" + Weight("joy", 1) + "}", "joy"},
      {"objective {" + Weight("dwell", -1) + "}", "dwell"},
      {"objective { min_click_share: 0.9 }", "say what to win"},
      {"objective { min_click_share: 90" + Weight("dwell", 1) + "}", "min_click_share"},
      {"objective { quotas { min_share: 0.1 } }", "a topic or a source"},
      {"outcomes { event: 'click' }", "follows a click"},
      {"list { diversity: 2 }", "from 0 to 1"}};
  Portal portal;
  for (const auto& [module, error] : errors)
    EXPECT_THAT(portal.engine().Reconfigure(Text{Config(module)}).ToString(), HasSubstr(error));
}

}  // namespace
}  // namespace lede::testing
