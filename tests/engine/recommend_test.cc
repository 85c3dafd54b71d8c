#include <map>

#include "engine/reply_cache.h"
#include "tests/support/portal.h"

namespace lede::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;
using ::testing::UnorderedElementsAre;

TEST(Recommend, ReturnsWhatAFrontEndNeeds) {
  Portal portal;
  portal.Upsert("id: 'å' title: 'Tide' url: 'https://example.com/t' payload: '{}'");
  const v1::RecommendResponse reply = portal.Recommend();
  EXPECT_THAT(reply.decision_id(), ::testing::MatchesRegex("[A-Za-z0-9_-]{22}"));
  const v1::RecommendedItem& item = reply.items(0);
  EXPECT_THAT((std::vector{item.item_id(), item.title(), item.url(), item.payload()}),
              ElementsAre("å", "Tide", "https://example.com/t", "{}"));
  EXPECT_NEAR(item.ctr(), 0.03, 1e-6);
  EXPECT_FALSE(item.has_probability());
}

TEST(Recommend, ObeysEmbargoAndExpiryToTheMicrosecond) {
  Portal portal;
  portal.Upsert("id: 'a'" + At("publish_time", kHour) + At("expire_time", 2 * kHour));
  EXPECT_THAT(portal.Shown(At("time", kHour - 1) + "candidate_ids: 'a'"), IsEmpty());
  EXPECT_THAT(portal.Shown(At("time", kHour)), SizeIs(1));
  EXPECT_THAT(portal.Shown(At("time", 2 * kHour - 1)), SizeIs(1));
  EXPECT_THAT(portal.Shown(At("time", 2 * kHour)), IsEmpty());
  EXPECT_THAT(portal.Shown(At("time", kDay)), IsEmpty());
  portal.Upsert("id: 'a' clear_fields: 'expire_time'");
  EXPECT_THAT(portal.Shown(At("time", kDay)), SizeIs(1));
}

TEST(Recommend, CountsAgeFromPublicationOrElseFromTheFirstUpsert) {
  Portal portal("modules { name: 'home' max_age { seconds: 3600 } }");
  portal.Upsert("id: 'dated'" + At("publish_time", -50 * kMinute));
  portal.Upsert("id: 'undated'");
  EXPECT_THAT(portal.Shown(), UnorderedElementsAre("dated", "undated"));
  EXPECT_THAT(portal.Shown(At("time", 30 * kMinute)), ElementsAre("undated"));
  portal.Upsert("id: 'undated' title: 'An edit does not make it new'");
  EXPECT_THAT(portal.Shown(At("time", 61 * kMinute)), IsEmpty());
}

TEST(Recommend, ShowsExactlyWhatAPlainModelOfTheRulesAllows) {
  struct Facts {
    std::string pool, language;
    Micros from, until;
  };
  Portal portal("modules { name: 'home' pools: ['p0', 'p1'] }");
  std::map<std::string, Facts> catalog;
  Random random(4);
  const auto any_id = [&] { return ItemId(random.Below(400)); };
  const auto any = [&](const char* prefix) { return prefix + std::to_string(random.Below(3)); };
  for (Micros time = 0; time < 3000 * kSecond; time += kSecond) {
    const std::string id = any_id();
    if (random.Below(8) == 0) {
      portal.Call(&Engine::DeleteItems, "ids: '" + id + "'");
      catalog.erase(id);
    } else {
      const Micros from = time + (Micros{random.Below(100)} - 70) * kSecond;
      const Facts& facts =
          catalog[id] = {any("p"), any("l"), from, from + random.Below(900) * kSecond};
      portal.Upsert("id: '" + id + "' pools: '" + facts.pool + "' attributes { key: 'language' " +
                    "value: '" + facts.language + "' }" + At("publish_time", facts.from) +
                    At("expire_time", facts.until));
    }
    v1::RecommendRequest request = Text{"count: 1000" + At("time", time)};
    if (random.Below(3) == 0) request.add_pools(any("p"));
    if (random.Below(3) == 0) (*request.mutable_filter())["language"] = any("l");
    for (int i = random.Below(3) == 0 ? 200 : 0; i > 0; --i) request.add_candidate_ids(any_id());
    for (int i = 0; i < 5; ++i) request.add_exclude_ids(any_id());
    request.set_context_item_id(any_id());

    std::vector<std::string> expected;
    for (const auto& [item, facts] : catalog) {
      const auto has = [](const auto& list, const std::string& value) {
        return std::find(list.begin(), list.end(), value) != list.end();
      };
      if (facts.pool != "p2" && facts.from <= time && time < facts.until &&
          (request.pools().empty() || has(request.pools(), facts.pool)) &&
          (request.filter().empty() || request.filter().at("language") == facts.language) &&
          (request.candidate_ids().empty() || has(request.candidate_ids(), item)) &&
          !has(request.exclude_ids(), item) && item != request.context_item_id()) {
        expected.push_back(item);
      }
    }
    std::vector<std::string> shown = IdsOf(portal.Recommend(request));
    std::sort(shown.begin(), shown.end());
    ASSERT_EQ(shown, expected) << request.ShortDebugString();
  }
}

TEST(Recommend, GivesAnItemTheSameRateWhateverElseIsEligible) {
  Portal portal;
  portal.AddItems(200);
  for (int i = 0; i < 30; ++i) portal.Report(EventOn(portal.Recommend("count: 40"), i));
  std::map<std::string, double> rates;
  const auto all = portal.Recommend("count: 200 dry_run: true");
  for (const auto& item : all.items()) rates[item.item_id()] = item.ctr();
  v1::RecommendRequest request = Text{"count: 200 dry_run: true"};
  for (size_t i = 5; i < 200; i += 3) request.add_exclude_ids(ItemId(i));
  const auto some = portal.Recommend(request);
  for (const auto& item : some.items()) EXPECT_EQ(item.ctr(), rates.at(item.item_id()));
  EXPECT_GT(some.items(0).ctr(), some.items().rbegin()->ctr());
}

TEST(Recommend, CanLeaveOutWhatTheReaderHasRead) {
  Portal portal("modules { name: 'home' exclude_read: true }");
  portal.AddItems(4);
  portal.Report(EventOn(portal.Recommend("user_id: 'u' candidate_ids: 'item0'")));
  portal.Report(Text{"type: 'read' item_id: 'item1' user_id: 'u'"});
  portal.Report(Text{"type: 'read' item_id: 'item2' session_id: 'u'"});
  EXPECT_THAT(portal.Shown("user_id: 'u' recent_item_ids: 'item3'"), ElementsAre("item2"));
  EXPECT_THAT(portal.Shown("session_id: 'u'"), UnorderedElementsAre("item0", "item1", "item3"));
  EXPECT_THAT(portal.Shown("user_id: 'u' no_personalization: true"), SizeIs(4));

  for (int hour = 0; hour < 48; ++hour) portal.Shown(At("time", hour * kHour));
  EXPECT_THAT(portal.Shown("session_id: 'u'"), SizeIs(4));
  EXPECT_THAT(portal.Shown("user_id: 'u'"), SizeIs(2));
}

TEST(BatchRecommend, AnswersEachRequestAndKeepsAPageDistinct) {
  Portal portal;
  portal.AddItems(5);
  const std::string requests =
      "requests { module: 'home' count: 3 } requests { module: 'nope' count: 1 } "
      "requests { module: 'home' count: 3 }";
  EXPECT_EQ(portal.Call(&Engine::BatchRecommend, requests).responses(2).items_size(), 3);
  const auto page = portal.Call(&Engine::BatchRecommend, requests + "distinct: true");
  EXPECT_EQ(page.responses(1).error().code(), static_cast<int>(absl::StatusCode::kNotFound));
  EXPECT_THAT(page.responses(1).error().message(), HasSubstr("use one of home"));
  std::vector<std::string> ids = IdsOf(page.responses(0));
  for (const std::string& id : IdsOf(page.responses(2))) ids.push_back(id);
  EXPECT_THAT(ids, UnorderedElementsAre("item0", "item1", "item2", "item3", "item4"));
}

TEST(RequestId, RepeatsTheReplyForAMinuteAndCountsOnce) {
  Portal portal;
  portal.AddItems(50);
  const std::string request = "request_id: 'r' count: 3 explain: true";
  const v1::RecommendResponse first = portal.Recommend(request);
  portal.now += kMinute;
  EXPECT_EQ(portal.Recommend(request).DebugString(), first.DebugString());
  EXPECT_EQ(portal.Stats(first.items(0).item_id()).impression_count(), 1);
  EXPECT_EQ(portal.Metric("lede_decisions_total"), 1);

  portal.Call(&Engine::DeleteItems, "ids: '" + first.items(1).item_id() + "'");
  EXPECT_THAT(portal.Shown(request), ElementsAre(IdsOf(first)[0], IdsOf(first)[2]));
  EXPECT_THROW(portal.Recommend(request + " user_id: 'other'"), std::runtime_error);
  portal.now += 1;
  EXPECT_NE(portal.Recommend(request).decision_id(), first.decision_id());
}

TEST(RequestId, ForgetsTheOldestPastItsMemoryBound) {
  ReplyCache cache(/*max_bytes=*/100'000);
  for (int i = 0; i < 10'000; ++i) ReplyCache::Claim(cache, std::to_string(i), 0).Keep(1, {});
  EXPECT_GT(cache.dropped_early(), 9000);
  EXPECT_EQ(ReplyCache::Claim(cache, "0", 0).earlier(), nullptr);
  EXPECT_NE(ReplyCache::Claim(cache, "9999", 0).earlier(), nullptr);
}

TEST(Recommend, RefusesBadRequestsByNameAndCountsNothing) {
  Portal portal("factor_count: 2");
  portal.AddItems(1);
  const std::string long_id(257, 'x');
  for (const auto& [request, message] : std::vector<std::pair<std::string, std::string>>{
           {"count: -1", "count is -1: ask for 1 to 1000"},
           {"count: 2000000000", "count is 2000000000"},
           {"module: 'hoem'", "module \"hoem\" is not in the config: use one of home"},
           {"user_factors: [1, 2, 3]",
            "user_factors has 3 numbers, but the config's factor_count is 2"},
           {"user_factors: [1, nan]", "user_factors[1] is nan"},
           {"features { key: 'x' value: inf }", "features[\"x\"] is inf"},
           {"features { key: 'x' value: 1e300 }", "features[\"x\"] is 1e+300"},
           {"user_id: '" + long_id + "'", "user_id is 257 bytes long"},
           {"exclude_ids: ['a', '']", "exclude_ids[1] is empty"},
           {"attributes { key: '' value: 'x' }", "a name in attributes is empty"},
           {"time { seconds: 1800000000000 }", "time is not a time"}}) {
    const auto reply = portal.engine().Call(&Engine::Recommend, portal.Complete(Text{request}));
    EXPECT_THAT(std::string(reply.status().message()), HasSubstr(message));
  }
  EXPECT_EQ(portal.Stats("item0").impression_count(), 0);
}

}  // namespace
}  // namespace lede::testing
