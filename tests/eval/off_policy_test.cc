#include "eval/off_policy.h"

#include <gmock/gmock.h>

#include <cmath>
#include <map>

#include "eval/off_policy_report.h"
#include "lede/random.h"
#include "tests/eval/logged_world.h"
#include "tests/eval/worlds.h"

namespace lede {
namespace {

using ::testing::HasSubstr;

bool Covers(const Estimate& estimate, double truth) {
  return estimate.low <= truth && truth <= estimate.high;
}

TEST(WeightedMean, FollowsTheFormulas) {
  WeightedMean mean;
  mean.Add({.cluster = 1, .reward = 1, .weight = 2, .predicted = 0.5, .expected = 0.25});
  mean.Add({.cluster = 2,
            .reward = 0,
            .stands_for = 3,
            .weight = 0.5,
            .predicted = 0.1,
            .expected = 0.2});
  const Estimates result = mean.Result({});
  EXPECT_DOUBLE_EQ(result.ips.value, 2 / 4.0);
  EXPECT_DOUBLE_EQ(result.snips.value_or(Estimate()).value, 2 / 3.5);
  EXPECT_DOUBLE_EQ(result.direct, 0.85 / 4);
  EXPECT_DOUBLE_EQ(result.doubly_robust.value, (0.85 + 1 - 0.15) / 4);
  EXPECT_DOUBLE_EQ(result.effective_sample_size, 3.5 * 3.5 / (4 + 2.25));
  EXPECT_THAT(result.doubt, HasSubstr("effective sample is 2.0"));
}

// The logger explores on 5% of visits, and the target wants what it then shows.
TEST(WeightedMean, CoversWhenRewardsAreRareOrCommonAndWeightsHeavy) {
  constexpr int kRuns = 1000;
  for (const double least : {0.01, 0.3, 0.93}) {
    int covered = 0;
    for (int run = 0; run < kRuns; ++run) {
      Random random(run);
      const double rate = least + 0.06 * random.Uniform();
      WeightedMean mean;
      for (int i = 0; i < 2000; ++i) {
        const double weight = random.Uniform() < 0.05 ? 16.2 : 0.2;
        mean.Add({.cluster = random.Next(),
                  .reward = random.Uniform() < rate ? 1.0 : 0,
                  .weight = weight});
      }
      covered += Covers(mean.Result({}).snips.value_or(Estimate()), rate) ? 1 : 0;
    }
    EXPECT_GE(covered, 0.93 * kRuns) << least;
    EXPECT_LE(covered, 0.98 * kRuns) << least;
  }
}

TEST(WeightedMean, WidensWhenAReadersVisitsAreAlike) {
  WeightedMean by_visit, by_reader;
  for (uint64_t i = 0; i < 4000; ++i) {
    const double reward = i / 16 % 5 == 0 ? 1 : 0;
    by_visit.Add({.cluster = i, .reward = reward});
    by_reader.Add({.cluster = i / 16, .reward = reward});
  }
  const Estimate narrow = by_visit.Result({}).ips, wide = by_reader.Result({}).ips;
  EXPECT_NEAR((wide.high - wide.low) / (narrow.high - narrow.low), 4, 0.1);
}

TEST(WeightedMean, DoubtsWeightsThatDoNotAverageOne) {
  WeightedMean mean;
  for (uint64_t i = 0; i < 4000; ++i) mean.Add({.cluster = i, .weight = 0.4});
  EXPECT_THAT(mean.Result({}).doubt, HasSubstr("average 0.40"));
}

TEST(JoinedLog, AddsUpToTheEnginesTotalsHoweverItIsSorted) {
  for (const char* changes : {"page { click_delay_seconds: 100 }",
                              "delivery { cache_seconds: 300 lost_beacon_share: 0.1 }"}) {
    LoggedWorld world(SmallScenario(absl::StrCat("visits: 1500 ", changes)), 1, HomeConfig(""));
    for (const size_t sort_bytes : {2000, 1 << 24}) {
      std::map<std::string, std::pair<int64_t, int64_t>> totals;
      const auto add = [&](const v1::LoggedDecision& decision) {
        for (const v1::LoggedSlot& slot : decision.slots()) {
          totals[slot.item_id()].first += slot.impressions();
          totals[slot.item_id()].second += slot.clicks();
          EXPECT_GT(slot.probability(), 0);
          EXPECT_THAT(decision.candidate_ids(), testing::Contains(slot.item_id()));
        }
        return absl::OkStatus();
      };
      ASSERT_EQ(world.ForEach(add, sort_bytes), absl::OkStatus());
      ASSERT_GT(totals.size(), 20);
      v1::GetItemStatsRequest request;
      request.set_module("home");
      for (const auto& entry : totals) request.add_item_ids(entry.first);
      const auto stats = world.engine().Call(&Engine::GetItemStats, request).value();
      for (const v1::ItemStats& item : stats.items()) {
        EXPECT_EQ(totals[item.item_id()], std::pair(item.impression_count(), item.click_count()));
      }
    }
  }
}

TEST(OffPolicy, FindsWhatTargetsWinLiveFromASampledLog) {
  const Scenario scenario = SmallScenario("visits: 12000 step_seconds: 180 stories { live: 8 }");
  SurveyedLog log;
  ASSERT_EQ(LoggedWorld(scenario, 1, HomeConfig("policy { random_share: 0.5 }")).Survey(log),
            absl::OkStatus());
  ASSERT_LT(log.facts().with_probabilities, log.facts().decisions / 2);
  const std::vector<Target> targets = {
      {"uniform", Target::Kind::kUniform, HomeConfig("policy { name: 'uniform' }")},
      {"newest", Target::Kind::kConfig, HomeConfig("policy { name: 'caller_order' }")},
      {"default", Target::Kind::kConfig, HomeConfig("")}};
  const auto results = EvaluatePolicies(log, targets, {.halves = 1}).value();
  for (size_t i = 0; i < targets.size(); ++i) {
    const Estimates& all = results[i].overall;
    const double live = LiveRate(scenario, 1, targets[i].config);
    EXPECT_EQ(all.doubt, "");
    EXPECT_NEAR(all.mean_weight, 1, 0.15);
    EXPECT_NEAR(all.doubly_robust.value, live, all.doubly_robust.high - all.doubly_robust.low);
    EXPECT_NEAR(all.direct, live, 0.25 * live) << targets[i].name;
  }
  EXPECT_GT(results[2].overall.doubly_robust.value, results[0].overall.doubly_robust.high);
  EXPECT_EQ(
      OffPolicyJson(log, EvaluatePolicies(log, targets, {.halves = 1, .thread_count = 3}).value()),
      OffPolicyJson(log, results));
}

// The logger favours a poor item. Without rejection, a uniform target would inherit its taste.
TEST(OffPolicy, ReplayUndoesTheLoggersTasteAndLearns) {
  SurveyedLog log;
  Random random(1);
  for (int i = 0; i < 12'000; ++i) {
    v1::LoggedDecision decision;
    decision.set_sample_share(1);
    const bool is_good = random.Uniform() < 0.2;
    v1::LoggedSlot& slot = *decision.add_slots();
    slot.set_item_id(is_good ? "good" : "poor");
    slot.set_slot(1);
    slot.set_probability(is_good ? 0.2 : 0.8);
    slot.set_impressions(1);
    slot.set_clicks(random.Uniform() < (is_good ? 0.5 : 0.1) ? 1 : 0);
    ASSERT_EQ(log.Add(decision), absl::OkStatus());
  }
  const auto results =
      EvaluatePolicies(log,
                       {{"even", Target::Kind::kConfig, HomeConfig("policy { name: 'uniform' }")},
                        {"default", Target::Kind::kConfig}},
                       {.halves = 2})
          .value();
  for (const auto& [result, truth] : {std::pair{results[0], 0.3}, {results[1], 0.5}}) {
    const Estimates replay = result.replay.value_or(Estimates());
    EXPECT_NEAR(replay.impressions, 2400, 150);
    EXPECT_NEAR(replay.ips.value, truth, 0.03);
    EXPECT_THAT(result.replayed_halves, testing::Each(testing::DoubleNear(truth, 0.05)));
    EXPECT_EQ(result.replayed_halves.size(), 2);
  }
}

}  // namespace
}  // namespace lede
