#include <map>
#include <numeric>

#include "journal/number_runs.h"
#include "tests/support/portal.h"

namespace lede::testing {
namespace {

using ::testing::ElementsAre;

// All pages as one.
v1::ReadLogResponse ReadAll(Portal& portal, v1::ReadLogRequest request, int* pages = nullptr) {
  v1::ReadLogResponse all;
  do {
    const auto page = Value(portal.engine().Call(&Engine::ReadLog, request));
    all.MergeFrom(page);
    request.set_page_token(page.next_page_token());
    if (pages) ++*pages;
  } while (!request.page_token().empty());
  return all;
}

TEST(NumberRuns, HoldAnyList) {
  Random random(1);
  for (int round = 0; round < 500; ++round) {
    std::vector<uint32_t> numbers(random.Below(30)), again;
    for (uint32_t& number : numbers) number = random.Below(6) - 1;
    google::protobuf::RepeatedField<int64_t> runs;
    PackRuns(numbers, runs);
    VisitRuns(runs, [&](uint32_t number) { again.push_back(number); });
    ASSERT_EQ(again, numbers);
  }
}

TEST(Log, TellsWhatWasShownWithWhatChanceAndWhatCameOfIt) {
  Portal portal("factor_count: 1 modules { name: 'home' model { segments: ['country', 'city'] } }");
  portal.AddItems(4);
  portal.Recommend("no_learning: true");
  const auto reply = portal.Recommend(
      "count: 2 explain: true user_id: 'ann' user_factors: 2 context_item_id: 'item1' "
      "candidate_ids: ['item2', 'item0', 'item3'] features { key: 'depth' value: 0.1 } "
      "attributes { key: 'country' value: 'a/b' } attributes { key: 'city' value: 'Lyon' }");
  portal.Send({EventOn(reply, 1)});
  portal.Call(&Engine::DeleteItems, "ids: ['item0', 'item2', 'item3']");

  const v1::ReadLogResponse log = ReadAll(portal, {});
  ASSERT_EQ(log.decisions_size(), 1);
  const v1::LoggedDecision& decision = log.decisions(0);
  EXPECT_EQ(decision.decision_id(), reply.decision_id());
  EXPECT_EQ(decision.slots(1).item_id(), reply.items(1).item_id());
  EXPECT_EQ(decision.context_item_id(), "item1");
  EXPECT_EQ(decision.attributes().at("country"), "a/b");
  EXPECT_EQ(decision.attributes().at("city"), "Lyon");
  EXPECT_EQ(decision.features().at("depth"), 0.1);
  EXPECT_THAT(decision.user_factors(), ElementsAre(2));
  ASSERT_EQ(log.probabilities_size(), 1);
  EXPECT_EQ(log.probabilities(0).decision_number(), decision.number());
  EXPECT_THAT(log.probabilities(0).candidate_ids(), ElementsAre("item2", "item0", "item3"));
  EXPECT_NEAR(log.probabilities(0).probabilities(1), reply.items(1).probability(), 1e-6);
  EXPECT_NEAR(log.probabilities(0).ctrs(1), reply.items(1).ctr(), 1e-6);
  ASSERT_EQ(log.outcomes_size(), 1);
  EXPECT_EQ(log.outcomes(0).decision_number(), decision.number());
  EXPECT_EQ(log.outcomes(0).slot(), 2);
}

TEST(Log, PagesCoverAFixedStretchOnce) {
  Portal portal("modules { name: 'home' } modules { name: 'side' }");
  portal.AddItems(100);
  std::vector<std::string> ids;
  for (int i = 0; i < 1200; ++i, portal.now += kMinute)
    ids.push_back(portal.Recommend(i % 2 == 0 ? "" : "module: 'side'").decision_id());
  const auto ids_in = [](const v1::ReadLogResponse& log) {
    std::vector<std::string> found;
    for (const auto& decision : log.decisions()) found.push_back(decision.decision_id());
    return found;
  };
  int pages = 0;
  const v1::ReadLogResponse sequels = ReadAll(portal, Text{"part: SEQUELS"}, &pages);
  EXPECT_GT(pages, 3);
  EXPECT_EQ(sequels.probabilities_size(), 1200);
  portal.Recommend();
  EXPECT_EQ(ids_in(ReadAll(portal, Text{"page_token: '" + sequels.restart_token() + "'"})), ids);
  EXPECT_THAT(ids_in(ReadAll(portal, Text{"module: 'side'" + At("start_time", 801 * kMinute) +
                                          At("end_time", 805 * kMinute)})),
              ElementsAre(ids[801], ids[803]));
  EXPECT_ANY_THROW(ReadAll(portal, Text{"page_token: 'nonsense'"}));
  EXPECT_ANY_THROW(ReadAll(portal, Text{"module: 'nonsense'"}));
}

TEST(Foresee, GivesTheFrequenciesThatServingHas) {
  Portal portal("modules { name: 'home' policy { name: 'thompson' random_share: 0.2 } }");
  portal.AddItems(4);
  for (int i = 0; i < 60; ++i) {
    const auto reply = portal.Recommend("count: 1");
    if (i % 4 < static_cast<int>(NumberOf(reply.items(0).item_id()))) portal.Report(EventOn(reply));
  }
  std::map<std::string, double> foreseen, seen;
  const v1::RecommendRequest request = portal.Complete(Text{"count: 2 no_learning: true"});
  for (int i = 0; i < 40; ++i) {
    const Forecast forecast = Value(portal.engine().Foresee(request));
    ASSERT_NEAR(std::accumulate(forecast.chances[1].begin(), forecast.chances[1].end(), 0.0), 1,
                1e-9);
    for (size_t j = 0; j < 4; ++j) foreseen[forecast.item_ids[j]] += forecast.chances[1][j] / 40;
  }
  for (int i = 0; i < 5000; ++i) seen[portal.Recommend(request).items(1).item_id()] += 1.0 / 5000;
  for (const auto& [item, chance] : foreseen) EXPECT_NEAR(seen[item], chance, 0.03) << item;
}

}  // namespace
}  // namespace lede::testing
