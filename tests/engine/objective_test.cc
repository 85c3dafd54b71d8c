#include <algorithm>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "tests/engine/faulty_store.h"
#include "tests/support/portal.h"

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

// Three regions that click differently, and stories that are read for less long the more they are
// clicked. The first four are local news, which few click.
class Readership {
 public:
  static constexpr int kRegions = 3;
  static constexpr int kItems = 20;

  // Expected, for each list.
  struct Yield {
    double clicks = 0;
    double dwell = 0;
    double local_share = 0;
  };

  Readership(uint64_t seed, int slots) : random_(seed), slots_(slots) {
    for (int item = 0; item < kItems; ++item) {
      const double appeal = random_.Normal() - (item < 4 ? 2 : 0);
      dwell_[item] = 50 * std::exp(0.35 * random_.Normal() - 0.3 * appeal);
      for (auto& of_region : ctr_)
        of_region[item] = 0.08 * std::exp(0.3 * appeal + 0.2 * random_.Normal());
    }
  }

  // Returns the yield of the later half.
  Yield Visit(Portal& portal, int visits) {
    portal.AddItems(4, 0, "topics: 'news/local'");
    portal.AddItems(kItems - 4, 4, "topics: 'other'");
    v1::BatchRecommendRequest batch;
    for (int i = 0; i < 50 * kRegions; ++i) {
      *batch.add_requests() =
          Text{absl::StrCat("module: 'home' count: ", slots_,
                            " attributes { key: 'region' value: 'r", i % kRegions, "' }")};
    }
    Yield yield;
    const int steps = visits / batch.requests_size();
    for (int step = 0; step < steps; ++step, portal.now += 2 * kSecond) {
      if (step == steps / 2) yield = {};
      for (auto& request : *batch.mutable_requests())
        *request.mutable_time() = ToTimestamp(portal.now);
      const auto replies = Value(portal.engine().Call(&Engine::BatchRecommend, batch));
      std::vector<v1::Event> events;
      for (int i = 0; i < replies.responses_size(); ++i)
        Read(replies.responses(i), i % kRegions, yield, events);
      portal.Send(events);
    }
    const int lists = (steps - steps / 2) * batch.requests_size();
    return {yield.clicks / lists, yield.dwell / lists, yield.local_share / lists / slots_};
  }

  // Of the plan that ranks by ctr * (dwell + price).
  Yield PlanAt(double price) const {
    Yield yield;
    for (const auto& ctr : ctr_) {
      std::array<int, kItems> order;
      std::iota(order.begin(), order.end(), 0);
      std::ranges::sort(order, std::greater(),
                        [&](int item) { return ctr[item] * (dwell_[item] + price); });
      for (int slot = 0; slot < slots_; ++slot) {
        yield.clicks += ctr[order[slot]] / kRegions;
        yield.dwell += ctr[order[slot]] * dwell_[order[slot]] / kRegions;
      }
    }
    return yield;
  }

  // The optimum of the linear programme, which is the least of its Lagrangian dual.
  double MostDwellWith(double clicks) const {
    double low = 0, high = 1e6;
    for (int i = 0; i < 60; ++i)
      (PlanAt((low + high) / 2).clicks < clicks ? low : high) = (low + high) / 2;
    return PlanAt(high).dwell + high * (PlanAt(high).clicks - clicks);
  }

 private:
  void Read(const v1::RecommendResponse& reply, int region, Yield& yield,
            std::vector<v1::Event>& events) {
    for (int slot = 0; slot < slots_; ++slot) {
      const size_t item = NumberOf(reply.items(slot).item_id());
      yield.clicks += ctr_[region][item];
      yield.dwell += ctr_[region][item] * dwell_[item];
      yield.local_share += item < 4;
      if (random_.Uniform() >= ctr_[region][item]) continue;
      events.push_back(EventOn(reply, slot));
      events.push_back(EventOn(reply, slot, "dwell"));
      events.back().set_value(-dwell_[item] * std::log(1 - random_.Uniform()));
    }
  }

  Random random_;
  int slots_;
  std::array<double, kItems> dwell_ = {};
  std::array<std::array<double, kItems>, kRegions> ctr_ = {};
};

TEST(Objective, HoldsAClickFloorAndWinsNearlyAllThatALinearProgrammeCould) {
  double won = 0, possible = 0;
  int worlds = 0;
  for (int seed = 1; worlds < 6; ++seed) {
    Readership readers(seed, 1 + seed % 3);
    const Readership::Yield most_clicks = readers.PlanAt(1e9);
    // Otherwise the floor costs nothing.
    if (readers.PlanAt(0).clicks > 0.85 * most_clicks.clicks) continue;
    ++worlds;
    Portal portal(Config("objective { min_click_share: 0.9" + Weight("dwell", 1) + "}"), seed);
    const Readership::Yield yield = readers.Visit(portal, 600'000);
    const double gain = readers.MostDwellWith(0.9 * most_clicks.clicks) - most_clicks.dwell;
    std::cout << "clicks kept " << yield.clicks / most_clicks.clicks << ", gain won "
              << (yield.dwell - most_clicks.dwell) / gain << " of " << gain / most_clicks.dwell
              << '\n';
    EXPECT_NEAR(yield.clicks / most_clicks.clicks, 0.9, 0.02) << seed;
    won += yield.dwell - most_clicks.dwell;
    possible += gain;
    EXPECT_NEAR(portal.Call(&Engine::ListModules, "").modules(0).constraints(0).achieved(), 0.9,
                0.01);
  }
  EXPECT_GE(won / possible, 0.9);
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
  portal.now += kHour;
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
