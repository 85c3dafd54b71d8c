#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <map>

#include "base/logistic.h"
#include "eval/list_metrics.h"
#include "eval/score_metrics.h"
#include "lede/random.h"

namespace lede {
namespace {

std::vector<Judged> FromChances() {
  const std::vector<double> chances = {0.9, 0.8, 0.8, 0.6, 0.55, 0.4, 0.4, 0.4, 0.2, 0.1};
  const std::vector<float> labels = {1, 0, 1, 1, 0, 0, 1, 0, 0, 0};
  std::vector<Judged> rows;
  for (size_t i = 0; i < labels.size(); ++i) {
    rows.push_back({static_cast<float>(Logit(chances[i])), labels[i], 1 - labels[i]});
  }
  return rows;
}

TEST(ScoreMetrics, AgreeWithScikitLearn) {
  std::vector<Judged> rows = FromChances();
  const v1::OrderMetrics order = MeasureOrder(rows);
  EXPECT_NEAR(order.auc(), 0.8125000, 1e-6);
  EXPECT_NEAR(order.average_precision(), 0.7291667, 1e-6);
  const std::vector<std::array<double, 3>> curve = {
      {0, 0.25, 1},     {0.1667, 0.5, 0.6667}, {0.1667, 0.75, 0.75}, {0.3333, 0.75, 0.6},
      {0.6667, 1, 0.5}, {0.8333, 1, 0.4444},   {1, 1, 0.4}};
  ASSERT_EQ(order.curve_size(), curve.size());
  for (int i = 0; i < order.curve_size(); ++i) {
    EXPECT_NEAR(order.curve(i).false_positive_rate(), curve[i][0], 1e-4);
    EXPECT_NEAR(order.curve(i).recall(), curve[i][1], 1e-4);
    EXPECT_NEAR(order.curve(i).precision(), curve[i][2], 1e-4);
  }
  const v1::ErrorMetrics error = MeasureProbabilities(rows);
  EXPECT_NEAR(error.log_likelihood(), -0.5513721, 1e-6);
  EXPECT_NEAR(error.information_gain(), 0.1807391, 1e-6);
  EXPECT_NEAR(error.mae(), 0.3750000, 1e-6);
  EXPECT_NEAR(error.rmse(), 0.4338779, 1e-6);
  EXPECT_NEAR(error.predicted_over_observed(), 5.15 / 4, 1e-6);
}

double AucOfAllPairs(const std::vector<Judged>& rows, bool Judged::*is_used,
                     const std::function<uint32_t(const Judged&)>& group_of) {
  double sum = 0;
  double positives = 0;
  for (const Judged& positive : rows) {
    double wins = 0;
    double pairs = 0;
    for (const Judged& other : rows) {
      if (!(positive.*is_used && other.*is_used) || group_of(other) != group_of(positive)) continue;
      wins +=
          other.negatives * (positive.score == other.score ? 0.5 : positive.score > other.score);
      pairs += other.negatives;
    }
    if (pairs == 0) continue;
    sum += positive.positives * wins / pairs;
    positives += positive.positives;
  }
  return sum / positives;
}

TEST(ScoreMetrics, EachAucIsTheShareOfPairsInOrder) {
  for (uint64_t seed = 0; seed < 20; ++seed) {
    Random random(seed);
    const auto draw = [&random](uint32_t bound) { return static_cast<float>(random.Below(bound)); };
    std::vector<Judged> rows(200);
    for (Judged& row : rows) {
      row = {draw(12) - 6, draw(2), draw(3), random.Below(30)};
      row.stratum = static_cast<uint8_t>(random.Below(4));
      row.reader_and_stratum = 4 * row.reader + row.stratum;
      row.is_plain = draw(3) > 0;
      row.is_stratified = draw(3) > 0;
    }
    const v1::OrderMetrics order = MeasureOrder(rows);
    EXPECT_NEAR(order.auc(), AucOfAllPairs(rows, &Judged::is_plain, [](auto&) { return 0; }), 1e-9);
    EXPECT_NEAR(order.reader_auc(), AucOfAllPairs(rows, &Judged::is_plain, &Judged::reader), 1e-9);
    EXPECT_NEAR(order.stratified_auc(),
                AucOfAllPairs(rows, &Judged::is_stratified, &Judged::stratum), 1e-9);
    EXPECT_NEAR(order.reader_stratified_auc(),
                AucOfAllPairs(rows, &Judged::is_stratified, &Judged::reader_and_stratum), 1e-9);
  }
}

TEST(ScoreMetrics, LeaveOutWhatNeedsBothKinds) {
  std::vector<Judged> rows = {{-1, 0, 1}, {-2, 0, 3}};
  EXPECT_FALSE(MeasureOrder(rows).has_auc());
  EXPECT_FALSE(MeasureProbabilities(rows).has_information_gain());
  EXPECT_LT(MeasureProbabilities(rows).log_likelihood(), 0);
}

TEST(ScoreMetrics, LeaveOutAnAucByReaderThatRestsOnFewPositives) {
  std::vector<Judged> rows = {{1, 1, 0, 0}, {0, 0, 1, 0}, {1, 9, 0, 1}};
  EXPECT_TRUE(MeasureOrder(rows).has_stratified_auc());
  EXPECT_FALSE(MeasureOrder(rows).has_reader_auc());
}

TEST(ListMetrics, FollowTheirDefinitions) {
  // With one added to each, the counts sum to 16.
  const std::vector<ListedItem> items = {{7, {1, 2}, true}, {3, {2, 3}, true}, {0, {}, true},
                                         {0, {4}, true},    {0, {}, true},     {0, {}, false}};
  const std::vector<uint32_t> first = {1, 4};
  const std::vector<uint32_t> second = {2};
  const std::vector<JudgedList> lists = {{{0, 1, 2}, first, 5}, {{0, 3, 1}, second, 4}};
  const v1::ListMetrics metrics = MeasureLists(lists, 3, items);
  EXPECT_DOUBLE_EQ(metrics.precision(), 1.0 / 6);
  EXPECT_DOUBLE_EQ(metrics.recall(), 0.25);
  EXPECT_DOUBLE_EQ(metrics.hit_rate(), 0.5);
  EXPECT_NEAR(metrics.ndcg(), 0.1934264, 1e-6);  // From scikit-learn.
  EXPECT_DOUBLE_EQ(metrics.lift(), 1 / (3 * 2.0 / 5 + 3 * 1.0 / 4));
  EXPECT_DOUBLE_EQ(metrics.coverage(), 4.0 / 5);
  EXPECT_DOUBLE_EQ(metrics.diversity(), (2.0 / 3 + (1 + 2.0 / 3 + 1) / 3) / 2);
  EXPECT_DOUBLE_EQ(metrics.novelty(), (1 + 2 + 4 + 1 + 4 + 2) / 6.0);
}

}  // namespace
}  // namespace lede
