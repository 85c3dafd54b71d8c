#include <map>
#include <set>

#include "absl/strings/str_cat.h"
#include "tests/engine/faulty_store.h"
#include "tests/support/portal.h"

namespace lede::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr char kFast[] = "journal { probabilities_per_second: 0 } ";
constexpr char kInFrance[] = " attributes { key: 'country' value: 'fr' } ";
constexpr char kForFrance[] = " segment { key: 'country' value: 'fr' } ";

absl::StatusOr<v1::PutRuleResponse> Try(Portal& portal, const std::string& rule) {
  return portal.engine().Call<v1::PutRuleRequest>(&Engine::PutRule,
                                                  Text{"author: 'Ann' rule {" + rule + "}"});
}
v1::Rule Put(Portal& portal, const std::string& rule) { return Value(Try(portal, rule)).rule(); }

std::string Pin(const std::string& target, int slot) {
  return "action: PIN module: 'home' " + target + " slot: " + std::to_string(slot) + " ";
}

// Four items of sport and four of news. The lower an item's number, the more it is clicked.
void Stock(Portal& portal, int visits = 6000) {
  portal.AddItems(4, 0, "topics: 'Sport/Tennis' source: 'wire'");
  portal.AddItems(4, 4, "topics: 'news' source: 'own'");
  Random random(3);
  for (int i = 0; i < visits; ++i, portal.now += 10 * kMillisecond) {
    const auto reply = portal.Recommend("count: 1 candidate_ids: '" + ItemId(i % 8) + "'");
    if (random.Uniform() < 0.6 * std::pow(0.7, i % 8)) portal.Report(EventOn(reply));
  }
  // What rules are tried on.
  for (int i = 0; visits > 0 && i < 2500; ++i, portal.now += kSecond / 10) {
    const auto reply = portal.Recommend("count: 1");
    if (random.Uniform() < 0.6) portal.Report(EventOn(reply));
  }
}

TEST(Rules, EachActsFromTheNextRequest) {
  Portal portal(kFast);
  Stock(portal);
  const auto top = [&] { return portal.Shown("dry_run: true count: 3"); };
  ASSERT_THAT(top(), ElementsAre("item0", "item1", "item2"));
  Put(portal, Pin("item_id: 'item0'", 3));
  EXPECT_THAT(top(), ElementsAre("item1", "item2", "item0"));
  Put(portal, "action: BLOCK item_id: 'item1'");
  EXPECT_THAT(top(), ElementsAre("item2", "item3", "item0"));
  Put(portal, "action: BOOST item_id: 'item7' factor: 100");
  EXPECT_THAT(top(), ElementsAre("item7", "item2", "item0"));
  Put(portal, "action: BURY item_id: 'item2'");
  EXPECT_EQ(portal.Shown("dry_run: true").back(), "item2");
  const v1::Rule pin = Put(portal, Pin("topic: 'sport'", 1));
  EXPECT_THAT(top(), ElementsAre("item3", "item7", "item0"));

  const auto explained = portal.Recommend("dry_run: true explain: true count: 3");
  EXPECT_EQ(explained.items(0).explanation().reason(), "pinned");
  EXPECT_THAT(explained.items(0).explanation().rule_ids(), ElementsAre(pin.id()));
  EXPECT_EQ(explained.items(1).explanation().reason(), "boosted");
  EXPECT_LT(explained.items(1).ctr(), 0.1);
  portal.Call(&Engine::DeleteRule, "author: 'Bo' id: '" + pin.id() + "'");
  EXPECT_EQ(top()[0], "item7");
}

TEST(Rules, KeepToTheirModuleSegmentAndTime) {
  Portal portal("modules { name: 'home' } modules { name: 'side' }");
  Stock(portal, 0);
  portal.Call(&Engine::UpsertUsers, std::string("users { id: 'zoe'") + kInFrance + "}");
  const std::string retried = std::string("request_id: 'r'") + kInFrance;
  EXPECT_EQ(portal.Shown(retried).size(), 8);
  Put(portal, std::string("action: BLOCK source: ' WIRE' module: 'home'") + kForFrance +
                  At("start_time", kSecond) + At("end_time", kHour));
  EXPECT_EQ(portal.Shown(kInFrance).size(), 8);
  portal.now += kSecond;
  for (const std::string& request : {retried, std::string("user_id: 'zoe'"),
                                     std::string("no_personalization: true") + kInFrance})
    EXPECT_EQ(portal.Shown(request).size(), 4) << request;
  EXPECT_EQ(portal.Shown().size(), 8);
  EXPECT_EQ(portal.Shown(std::string("module: 'side'") + kInFrance).size(), 8);
  portal.now = kStart + kHour;
  EXPECT_EQ(portal.Shown(kInFrance).size(), 8);
}

TEST(Rules, ConflictsAndMistakesAreRefusedWithTheReason) {
  Portal portal;
  Stock(portal, 0);
  portal.Recommend();
  Put(portal, Pin("item_id: 'item0' id: 'lead'", 1) + kForFrance + At("end_time", kHour));
  Put(portal, "action: BURY topic: 'news'");
  const std::map<std::string, std::string> refusals = {
      {Pin("item_id: 'item1'", 1), "rule \"lead\" by Ann (Pin \"item0\" to slot 1 in home where"},
      {Pin("item_id: 'item0'", 2), "two slots"},
      {"action: BLOCK topic: 'SPORT'", "hides all"},
      {"action: BOOST factor: 2 topic: 'news/local'", "hides all"},
      {"action: GUARANTEE module: 'home' min_impressions: 9 item_id: 'item5'", "hides all"},
      {Pin("item_id: 'nothing'", 2), "unknown"},
      {Pin("item_id: 'item1' topic: 'x'", 2), "one of item_id"},
      {Pin("topic: '/'", 2), "one of item_id"},
      {Pin("item_id: 'item1'", 0), "slot is 0"},
      {"action: BOOST item_id: 'item1' factor: nan", "factor"},
      {"action: BLOCK item_id: 'item1' slot: 2", "only for PIN"},
      {"action: BLOCK item_id: 'item1' module: 'other'", "not in the config"},
      {"action: BLOCK item_id: 'item1'" + At("end_time", -1), "has passed"},
      {"item_id: 'item1'", "action"}};
  for (const auto& [rule, reason] : refusals)
    EXPECT_THAT(std::string(Try(portal, rule).status().message()), HasSubstr(reason)) << rule;
  EXPECT_EQ(portal.Call(&Engine::ListRules, "").changes_size(), 2);
  Put(portal, Pin("item_id: 'item1'", 1) + At("start_time", kHour));
  Put(portal,
      Pin("item_id: 'item2' segment { key: 'country' value: 'de' }", 1) + At("end_time", kHour));
  Put(portal, Pin("item_id: 'item3' id: 'lead'", 1) + kForFrance + At("end_time", kHour));
}

TEST(Rules, AreJournaledWithWhoAndWhen) {
  const auto store = std::make_shared<FaultyStore>();
  Portal portal("", 1, store);
  Stock(portal, 0);
  portal.Recommend();
  Put(portal, "action: GUARANTEE module: 'home' item_id: 'item7' min_impressions: 50");
  const v1::Rule block = Put(portal, "action: BLOCK item_id: 'item1'");
  for (const Micros wait : {kSecond, kHour}) {
    portal.now += wait;
    portal.Report(EventOn(portal.Recommend("count: 1")));
    Portal restarted("", 1, store->AfterPowerCut());
    EXPECT_EQ(restarted.Call(&Engine::ListRules, "").DebugString(),
              portal.Call(&Engine::ListRules, "").DebugString());
    EXPECT_THAT(restarted.Shown(), Not(Contains("item1")));
  }
  portal.Call(&Engine::DeleteRule, "author: 'Bo' id: '" + block.id() + "'");
  const v1::ListRulesResponse listed = portal.Call(&Engine::ListRules, "");
  EXPECT_EQ(listed.rules(0).impression_count(), 2);
  EXPECT_TRUE(listed.changes(0).is_deletion());
  EXPECT_EQ(listed.changes(0).rule().author(), "Bo");
  EXPECT_EQ(ToMicros(listed.changes(0).rule().update_time()), portal.now);
  EXPECT_EQ(listed.changes(1).rule().author(), "Ann");
  EXPECT_NE(Put(portal, "action: BLOCK item_id: 'item2'").id(), block.id());
}

TEST(Rules, AGuaranteeIsSpreadOverItsTimeAndThenStops) {
  Portal portal(kFast);
  Stock(portal);
  const Micros start = portal.now - kStart;
  Put(portal, "action: GUARANTEE module: 'home' item_id: 'item7' min_impressions: 200" +
                  At("end_time", start + 2000 * kSecond));
  std::array<int, 4> by_quarter = {};
  for (int i = 0; i < 2000; ++i, portal.now += kSecond) {
    const auto reply = portal.Recommend("count: 2");
    by_quarter[i / 500] += std::ranges::count(IdsOf(reply), "item7") > 0;
    if (i % 2 == 0 && reply.items(0).item_id() == "item0") portal.Report(EventOn(reply));
  }
  EXPECT_GE(by_quarter[0] + by_quarter[1] + by_quarter[2] + by_quarter[3], 200);
  EXPECT_NEAR(by_quarter[0], 67, 5);
  EXPECT_LT(by_quarter[3], 5);
}

TEST(Rules, APreviewGivesTheCostAndChangesNothing) {
  Portal portal(kFast);
  Stock(portal);
  const auto cost = [&](const std::string& rule) {
    return portal.Call(&Engine::PreviewRule, "rule {" + rule + "}").costs(0);
  };
  const double of_news = 1 - std::pow(0.7, 4);
  EXPECT_NEAR(cost("action: BLOCK item_id: 'item0'").lost_click_share(), 0.3, 0.07);
  EXPECT_NEAR(cost(Pin("topic: 'news'", 1)).lost_click_share(), of_news, 0.07);
  EXPECT_NEAR(
      cost("action: GUARANTEE module: 'home' topic: 'news' min_share: 0.25").lost_click_share(),
      of_news / 4, 0.03);
  const v1::RuleCost harmless = cost("action: BURY source: 'own'");
  EXPECT_EQ(harmless.changed_share(), 0);
  EXPECT_EQ(harmless.item_count(), 4);
  EXPECT_EQ(cost(Pin("topic: 'news'", 1) + kForFrance).lost_click_share(), 0);
  EXPECT_GT(cost(Pin("topic: 'news'", 1)).lost_clicks_per_day(), 1000);
  EXPECT_ANY_THROW(cost(Pin("topic: 'news'", 0)));
  EXPECT_THAT(portal.Shown("dry_run: true count: 1"), ElementsAre("item0"));
}

TEST(Rules, APinDoesNotMakeItsStoryLookBetter) {
  Portal portal(kFast);
  portal.AddItems(6);
  Random random(5);
  const auto visit = [&](int visits) {
    for (int i = 0; i < visits; ++i, portal.now += kSecond) {
      const auto reply = portal.Recommend("count: 3");
      for (int slot = 0; slot < 3; ++slot) {
        const double rate = reply.items(slot).item_id() == "item5" ? 0.1 : 0.2;
        if (random.Uniform() < rate / (1 + slot)) portal.Report(EventOn(reply, slot));
      }
    }
  };
  visit(5000);
  Put(portal, Pin("item_id: 'item5' id: 'pin'", 1));
  visit(8000);
  EXPECT_NEAR(portal.Stats("item5").estimated_ctr(), 0.1, 0.02);
  portal.Call(&Engine::DeleteRule, "id: 'pin' author: 'Ann'");
  EXPECT_THAT(portal.Shown("dry_run: true count: 3"), Not(Contains("item5")));
}

TEST(Rules, HoldInALargePool) {
  Portal portal(kFast);
  for (size_t first = 0; first < 40'000; first += 10'000)
    portal.AddItems(10'000, first, "source: 'a'");
  portal.AddItems(2, 40'000, "topics: 'rare'");
  portal.AddItems(9000, 50'000, "topics: 'common'");
  portal.AddItems(1, 59'000, "topics: 'common' pools: 'p'");
  portal.AddItems(10'000, 0, "pools: 'p'");
  portal.Recommend("count: 1");
  Put(portal, Pin("item_id: 'item23456'", 2));
  Put(portal, Pin("topic: 'rare'", 1));
  for (int i = 0; i < 20; ++i) {
    const auto shown = portal.Shown("count: 3");
    EXPECT_GE(NumberOf(shown[0]), 40'000);
    EXPECT_EQ(shown[1], "item23456");
  }
  Put(portal, Pin("topic: 'common'", 3));
  EXPECT_EQ(portal.Shown("count: 3 pools: 'p'")[2], "item59000");
}

TEST(Rules, APinHoldsOnAPageOfSeveralModules) {
  Portal portal("modules { name: 'side' } modules { name: 'home' }");
  Stock(portal, 0);
  Put(portal, Pin("item_id: 'item2'", 1));
  const auto page = portal.Call(&Engine::BatchRecommend,
                                "distinct: true requests { module: 'side' count: 8 } "
                                "requests { module: 'home' count: 1 }");
  EXPECT_EQ(page.responses(0).items_size(), 7);
  EXPECT_THAT(IdsOf(page.responses(1)), ElementsAre("item2"));
}

TEST(Rules, ABlockedStoryIsNotNamedAsAReason) {
  Portal portal("modules { name: 'home' signals: SESSION_CONTENT }");
  portal.Upsert("id: 'a' title: 'Ferry scandal deepens'");
  portal.Upsert("id: 'b' title: 'Ferry scandal ends'");
  portal.AddItems(9, 0, "title: 'Other'");
  const auto reason = [&] {
    return portal.Recommend("explain: true dry_run: true recent_item_ids: 'a' candidate_ids: 'b'")
        .items(0)
        .explanation()
        .DebugString();
  };
  EXPECT_THAT(reason(), HasSubstr("deepens"));
  Put(portal, "action: BLOCK item_id: 'a'");
  EXPECT_THAT(reason(), Not(HasSubstr("deepens")));
}

// A random pool, list config and rules, with a plain check of what a list must keep to.
class RandomDesk {
 public:
  explicit RandomDesk(uint64_t seed)
      : random_(seed),
        per_topic_(random_.Below(3)),
        per_source_(random_.Below(4)),
        suppresses_(random_.Below(2)),
        count_(1 + random_.Below(5)),
        portal_(Config(), seed) {
    for (size_t i = 0, size = 2 + random_.Below(seed % 5 == 4 ? 90 : 12); i < size; ++i) {
      const Story& story =
          stories_.emplace_back(Story{random_.Below(4), random_.Below(3), random_.Below(16)});
      portal_.AddItems(1, i,
                       absl::StrCat("topics: 't", story.topic, "' source: 's", story.source,
                                    "' title: 'word", story.title, "'"));
    }
    for (int i = 0; i < 30; ++i) {
      const auto reply = portal_.Recommend("count: 1");
      if (random_.Below(3) == 0) portal_.Report(EventOn(reply), "user_id: 'ann'");
    }
    for (uint32_t i = random_.Below(9); i > 0; --i) {
      if (const auto put = Try(portal_, AnyRule()); put.ok()) rules_.push_back(put->rule());
    }
  }

  // Nothing is learned from it, so all replies come from one distribution.
  v1::RecommendResponse Serve(bool explain) {
    return portal_.Recommend(absl::StrCat("no_learning: true user_id: 'ann' count: ", count_,
                                          explain ? " explain: true" : ""));
  }

  void Check(const v1::RecommendResponse& reply) const {
    std::vector<size_t> list;
    for (const std::string& id : IdsOf(reply)) list.push_back(NumberOf(id));
    ASSERT_EQ(std::set(list.begin(), list.end()).size(), list.size());
    ASSERT_LE(list.size(), count_);
    std::vector<size_t> others;
    for (size_t slot = 0; slot < list.size(); ++slot) {
      ASSERT_FALSE(Has(v1::Rule::BLOCK, list[slot]));
      (others = list).erase(others.begin() + static_cast<ptrdiff_t>(slot));
      ASSERT_TRUE(IsPinnedByName(list[slot]) || Fits(list[slot], others));
    }
    const bool has_buried =
        std::ranges::any_of(list, [&](size_t item) { return Has(v1::Rule::BURY, item); });
    for (size_t item = 0; item < stories_.size(); ++item) {
      if (std::ranges::count(list, item) > 0 || Has(v1::Rule::BLOCK, item) || !Fits(item, list))
        continue;
      ASSERT_EQ(list.size(), count_) << item << " was left out of a short list";
      ASSERT_TRUE(!has_buried || Has(v1::Rule::BURY, item)) << item << " gave way to one buried";
    }
    for (const v1::Rule& rule : rules_) CheckPromotion(rule, list);
  }

 private:
  struct Story {
    uint32_t topic, source, title;
  };

  std::string Config() {
    const char* policies[] = {"lifetime", "thompson", "uniform", "ucb1", "caller_order"};
    const char* policy = policies[random_.Below(5)];
    const double diversity = 0.4 * random_.Below(3);
    return absl::StrCat(kFast, "modules { name: 'home' policy { name: '", policy,
                        "' random_share: 0.2 } list { max_per_topic: ", per_topic_,
                        " max_per_source: ", per_source_, " suppress_near_copies: ", suppresses_,
                        " diversity: ", diversity, " serendipity: ", 0.5 * random_.Below(2),
                        " } }");
  }

  std::string AnyRule() {
    const std::string targets[] = {"item_id: '" + ItemId(random_.Below(stories_.size())) + "'",
                                   absl::StrCat("topic: 't", random_.Below(4), "'"),
                                   absl::StrCat("source: 's", random_.Below(3), "'")};
    const std::string actions[] = {absl::StrCat("PIN slot: ", 1 + random_.Below(5)),
                                   "BOOST factor: 3", "BURY", "BLOCK",
                                   "GUARANTEE min_impressions: 5"};
    const std::string& target = targets[random_.Below(4) % 3];
    return "module: 'home' " + target + " action: " + actions[random_.Below(6) % 5];
  }

  bool Covers(const v1::Rule& rule, size_t item) const {
    return rule.item_id() == ItemId(item) ||
           rule.topic() == absl::StrCat("t", stories_[item].topic) ||
           rule.source() == absl::StrCat("s", stories_[item].source);
  }
  bool Has(v1::Rule::Action action, size_t item) const {
    return std::ranges::any_of(rules_, [&](const v1::Rule& rule) {
      return rule.action() == action && Covers(rule, item);
    });
  }
  bool IsPinnedByName(size_t item) const {
    return std::ranges::any_of(rules_, [&](const v1::Rule& rule) {
      return rule.slot() > 0 && rule.slot() <= static_cast<int>(count_) &&
             rule.item_id() == ItemId(item);
    });
  }

  bool Fits(size_t item, const std::vector<size_t>& others) const {
    const auto alike = [&](uint32_t Story::*trait) {
      return std::ranges::count_if(
          others, [&](size_t other) { return stories_[other].*trait == stories_[item].*trait; });
    };
    return (per_topic_ == 0 || alike(&Story::topic) < per_topic_) &&
           (per_source_ == 0 || alike(&Story::source) < per_source_) &&
           (suppresses_ == 0 || alike(&Story::title) == 0);
  }

  // A pin or a guarantee may go unmet only if nothing that it covers could be added.
  void CheckPromotion(const v1::Rule& rule, const std::vector<size_t>& list) const {
    const auto covers = [&](size_t item) { return Covers(rule, item); };
    const auto slot = static_cast<size_t>(rule.slot());
    if (slot > count_ || (slot == 0 && rule.min_impressions() == 0)) return;
    if (slot > 0 && !rule.item_id().empty()) {
      ASSERT_TRUE(std::ranges::any_of(list, covers)) << rule.text();
      ASSERT_TRUE(list.size() < count_ || covers(list[slot - 1])) << rule.text();
      return;
    }
    if (slot > 0 && list.size() == count_ ? covers(list[slot - 1])
                                          : std::ranges::any_of(list, covers))
      return;
    // What other rules promote may have taken the room.
    std::vector<size_t> claimed;
    std::ranges::copy_if(list, std::back_inserter(claimed), [&](size_t item) {
      return std::ranges::any_of(rules_, [&](const v1::Rule& other) {
        return &other != &rule && (other.slot() > 0 || other.min_impressions() > 0) &&
               Covers(other, item);
      });
    });
    for (size_t item = 0; item < stories_.size() && claimed.size() < count_; ++item) {
      ASSERT_FALSE(covers(item) && !Has(v1::Rule::BLOCK, item) && !Has(v1::Rule::BURY, item) &&
                   std::ranges::count(claimed, item) == 0 && Fits(item, claimed))
          << rule.text() << " could have had " << item;
    }
  }

  Random random_;
  const uint32_t per_topic_, per_source_, suppresses_, count_;
  Portal portal_;
  std::vector<Story> stories_;
  std::vector<v1::Rule> rules_;
};

TEST(Rules, NoReplyBreaksOne) {
  for (int seed = 0; seed < 1000; ++seed) {
    RandomDesk desk(seed);
    for (int i = 0; i < 30; ++i) {
      const v1::RecommendResponse reply = desk.Serve(false);
      ASSERT_NO_FATAL_FAILURE(desk.Check(reply))
          << "seed " << seed << ": " << reply.ShortDebugString();
    }
  }
}

TEST(Rules, ProbabilitiesMatchFrequencies) {
  constexpr int kLists = 400;
  double squares = 0;
  int cells = 0;
  for (int seed = 0; seed < 30; ++seed) {
    RandomDesk desk(seed);
    std::map<std::pair<int, std::string>, std::pair<double, double>> times_and_weights;
    for (int i = 0; i < kLists; ++i) {
      const v1::RecommendResponse reply = desk.Serve(true);
      for (int slot = 0; slot < reply.items_size(); ++slot) {
        auto& [times, weights] = times_and_weights[{slot, reply.items(slot).item_id()}];
        ++times, weights += 1 / reply.items(slot).probability();
        ASSERT_GT(reply.items(slot).probability(), 0);
      }
    }
    for (const auto& [cell, sums] : times_and_weights) {
      // A chance differs a little by seed, and is seen more often where it is high.
      const double chance = sums.first / sums.second;
      const double variance = kLists * chance * (1 - chance);
      if (variance < 10) {
        EXPECT_NEAR(sums.first, kLists * chance, 14) << "seed " << seed;
        continue;
      }
      const double z = (sums.first - kLists * chance) / std::sqrt(variance);
      EXPECT_LT(std::abs(z), 4.5) << "seed " << seed << ", " << cell.second << " in " << cell.first;
      squares += z * z, ++cells;
    }
  }
  EXPECT_GT(cells, 150);
  EXPECT_NEAR(squares / cells, 1, 0.35);
}

TEST(Rules, TheJournalHasTheProbabilitiesThatWereStated) {
  Portal portal("modules { name: 'home' list { max_per_topic: 2 diversity: 0.3 } }");
  Stock(portal, 0);
  Put(portal, Pin("item_id: 'item6'", 2));
  const auto reply = portal.Recommend("count: 5 explain: true");
  const auto logged = portal.Call(&Engine::ReadLog, "").probabilities(0).probabilities();
  ASSERT_EQ(logged.size(), 4);
  for (int slot = 0; slot < 4; ++slot)
    EXPECT_NEAR(logged[slot], reply.items(slot).probability(), 1e-6);
  EXPECT_NEAR(logged[1], 1, 1e-6);
  EXPECT_LT(logged[0], 0.5);
}

}  // namespace
}  // namespace lede::testing
