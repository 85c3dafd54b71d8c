#include "eval/prediction.h"

#include <gmock/gmock.h>

#include <cmath>

#include "eval/prediction_report.h"
#include "eval/predictor.h"
#include "tests/support/planted_log.h"

namespace lede {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::FloatEq;
using testing::HasSubstr;

v1::PredictionResults Compared(const Dataset& data, const std::vector<std::string>& methods,
                               const PredictionOptions& options = {.threads = 2}) {
  std::vector<Contender> contenders;
  contenders.reserve(methods.size());
  for (const std::string& method : methods) contenders.push_back({method, method});
  absl::StatusOr<v1::PredictionResults> results = ComparePredictions(data, contenders, options);
  EXPECT_TRUE(results.ok()) << results.status();
  return std::move(results).value();
}

std::string Sides(uint32_t readers) {
  std::string users = "id,side\n";
  for (uint32_t i = 0; i < readers; ++i) absl::StrAppend(&users, "u", i, ",s", i % 2, "\n");
  return users;
}

TEST(Prediction, ProbabilitiesNearTheTruthsOnImpressions) {
  const auto chance = [](uint32_t reader, uint32_t item) {
    return (item < 10 ? 0.1 : 0.2) * (item % 2 == reader % 2 ? 1.5 : 0.5);
  };
  const Dataset data =
      DatasetOf(PlantedLog{20'000, 20, 60'000, chance}.Events(), "", Sides(20'000));
  const v1::PredictionResults results =
      Compared(data, {"popularity", "projection", "tree", "memory"});
  EXPECT_NEAR(results.test_positives() + results.test_negatives(), 12'000, 100);
  double truth = 0;
  for (const double p : {0.05, 0.15, 0.1, 0.3}) truth += (p * log(p) + (1 - p) * log(1 - p)) / 4;
  EXPECT_LT(results.methods(0).error().log_likelihood(),
            results.methods(1).error().log_likelihood() - 0.01);
  EXPECT_NEAR(results.methods(0).order().stratified_auc(), 0.5, 0.02);
  for (const v1::MethodResults& method : {results.methods(1), results.methods(2)}) {
    EXPECT_NEAR(method.error().log_likelihood(), truth, 0.012);
    EXPECT_NEAR(method.error().predicted_over_observed(), 1, 0.06);
    EXPECT_GT(method.order().stratified_auc(), 0.62);
  }
  EXPECT_FALSE(results.methods(3).has_error());
  EXPECT_THAT(results.notes(), Contains(HasSubstr("memory: its scores only rank")));
  EXPECT_EQ(PredictionReport(results).sections.size(), 4);
}

TEST(Prediction, NothingButPopularityCanBeFoundWhereThereIsNothingElse) {
  const auto chance = [](uint32_t, uint32_t item) { return 3.0 / (3 + item % 100); };
  const Dataset data = DatasetOf(PlantedLog{3000, 400, 100'000, chance, false}.Events());
  std::vector<Contender> contenders = {
      {"popularity", "popularity"},
      {"memory", "memory"},
      {"commenters", "factors", {.factors = 6, .commenters = true, .passes = 5}}};
  for (const auto kind : {SplitOptions::Kind::kTime, SplitOptions::Kind::kRandom}) {
    const auto results = ComparePredictions(data, contenders, {{kind}, 10, 10, 300}).value();
    EXPECT_GT(results.methods(0).order().auc(), 0.7);
    EXPECT_GT(results.methods(0).lists().lift(), 4);
    for (const v1::MethodResults& method : results.methods()) {
      EXPECT_NEAR(method.order().reader_stratified_auc(), 0.5, 0.03) << method.method();
      EXPECT_FALSE(method.has_error());
    }
  }
}

TEST(Prediction, TasteShowsInTheStratifiedAucWithAnyThreads) {
  const auto chance = [](uint32_t reader, uint32_t item) {
    return item % 4 == reader % 4 ? 0.5 : 0;
  };
  const Dataset data = DatasetOf(PlantedLog{400, 200, 40'000, chance, false}.Events());
  const v1::PredictionResults results = Compared(data, {"memory", "factors"});
  for (const v1::MethodResults& method : results.methods()) {
    EXPECT_GT(method.order().reader_stratified_auc(), 0.7) << method.method();
    EXPECT_GT(method.lists().lift(), 3) << method.method();
  }
  EXPECT_EQ(Compared(data, {"memory"}, {}).methods(0).DebugString(),
            results.methods(0).DebugString());
}

constexpr char kComments[] = R"(time,user_id,item_id
1700000001,ann,a
1700000002,bob,a
1700000003,bob,b
1700000004,cat,b
1700000004,bob,b
1700000009,ann,b
1700000009,dan,c
1700000010,bob,c
)";

TEST(Predictors, SeeOnlyWhatCameStrictlyBefore) {
  const Dataset data = DatasetOf(kComments, "id,topics\na,x|y\nb,x\nc,y\n");
  const Holdout holdout(data, {.test_share = 0.25});
  // The cut does not part rows of one time.
  ASSERT_EQ(holdout.training_count(), 5);
  const std::vector<uint32_t> items = {1, 2};
  std::vector<float> scores(2);
  PopularityPredictor(holdout)->Score(holdout.MomentOf(6), items, scores);
  EXPECT_THAT(scores, ElementsAre(1 + 2, 1 + 0));
  NewestPredictor(holdout)->Score(holdout.MomentOf(6), items, scores);
  EXPECT_THAT(scores, ElementsAre(-6 * kSecond, 0));
  // Ann shares one of each tag's two stories, one of Bob's two, and none of Cat's.
  MemoryPredictor(holdout)->Score(holdout.MomentOf(5), items, scores);
  const float half = 1 / std::sqrt(2.0F);
  EXPECT_THAT(scores, ElementsAre(FloatEq((half + half / 2) / 2), FloatEq(half / 2)));
}

TEST(Prediction, NegativesAndListsHaveOnlyLiveItems) {
  const Dataset data = DatasetOf(kComments, R"(id,publish_time,expire_time
gone,1700000000,1700000005
later,1700000050,
)");
  const v1::PredictionResults results =
      Compared(data, {"popularity"}, {.split = {.test_share = 0.25}, .negatives = 3});
  // Ann could have had c, Dan a or b, and Bob nothing else.
  EXPECT_EQ(results.test_positives(), 3);
  EXPECT_EQ(results.test_negatives(), 6);
  EXPECT_DOUBLE_EQ(results.methods(0).lists().lift(), 1);
  EXPECT_DOUBLE_EQ(results.methods(0).lists().coverage(), 1);
  EXPECT_DOUBLE_EQ(results.methods(0).lists().ndcg(), (1 + 0.5 + 1) / 3);
}

TEST(Prediction, RatingsHaveErrorsInTheirOwnUnits) {
  Random random(1);
  std::string events = "user_id,item_id,value\n";
  for (int i = 0; i < 10'000; ++i) {
    const uint32_t reader = random.Below(200);
    const uint32_t item = random.Below(200);
    absl::StrAppend(&events, "u", reader, ",i", item, ",",
                    (reader % 2 == item % 2 ? 4 : 2) + random.Normal() / 2, "\n");
  }
  const v1::PredictionResults results =
      Compared(DatasetOf(events, "", Sides(200), true), {"popularity", "projection", "factors"});
  EXPECT_NEAR(results.methods(0).error().rmse(), std::sqrt(1.25), 0.04);
  EXPECT_NEAR(results.methods(1).error().rmse(), 0.5, 0.08);
  EXPECT_NEAR(results.methods(1).error().mae(), 0.4, 0.08);
  EXPECT_NEAR(results.methods(2).error().rmse(), 0.5, 0.1);
  EXPECT_FALSE(results.methods(1).error().has_log_likelihood());
}

TEST(Prediction, AClickInAnExportLeavesAnEarlierImpressionUnclicked) {
  const Dataset data = DatasetOf(R"(
{"user_id": "u", "time": "2024-01-01T00:00:00Z", "slots": [{"item_id": "a", "slot": 1, "impressions": 1}]}
{"user_id": "u", "time": "2024-01-02T00:00:00Z", "slots": [{"item_id": "a", "slot": 1, "impressions": 1, "clicks": 1}]}
)");
  const v1::PredictionResults results = Compared(data, {"popularity"}, {{.test_share = 1}});
  EXPECT_EQ(results.test_positives(), 1);
  EXPECT_EQ(results.test_negatives(), 1);
}

TEST(LoggedPredictions, CountFirstSlotsByTheirShareOfTheSample) {
  const auto input = Input::OfBytes(R"(
{"sample_share": 0.5, "slots": [{"item_id": "a", "slot": 1, "ctr": 0.8, "impressions": 1, "clicks": 1}]}
{"slots": [{"item_id": "b", "slot": 1, "ctr": 0.1, "impressions": 1}, {"item_id": "a", "slot": 2, "ctr": 0.9, "impressions": 1}]}
{"slots": [{"item_id": "b", "slot": 1, "impressions": 1}]}
)");
  const absl::StatusOr<v1::PredictionResults> results = JudgeLoggedPredictions(*input);
  ASSERT_TRUE(results.ok()) << results.status();
  EXPECT_EQ(results->methods(0).order().auc(), 1);
  EXPECT_NEAR(results->methods(0).error().log_likelihood(), (2 * log(0.8) + log(0.9)) / 3, 1e-6);
}

}  // namespace
}  // namespace lede
