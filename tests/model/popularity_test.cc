#include "tests/model/traffic.h"

namespace lede::testing {
namespace {

std::vector<double> Qualities(size_t count, double base_rate) {
  Random random(3);
  return Normals(count, Logit(base_rate), 0.5, random);
}

class BaseRate : public ::testing::TestWithParam<double> {};

TEST_P(BaseRate, FindsTheBestAndPredictsItsRate) {
  Portal portal;
  portal.AddItems(20);
  Traffic traffic(portal, Traffic::Alike(Qualities(20, GetParam())));
  const int visits = static_cast<int>(600 / GetParam()) + 10'000;
  traffic.batch = visits / 400;
  traffic.Run(visits);
  const auto result = traffic.Run(visits / 4);
  EXPECT_GT(result.share_of_gap(), 0.85);
  EXPECT_NEAR(result.calibration(), 1, 0.1);
}

INSTANTIATE_TEST_SUITE_P(Popularity, BaseRate, ::testing::Values(0.002, 0.03, 0.3, 0.7));

TEST(Popularity, SurvivesHeavyTrafficOnABreakingStoryFromAColdStart) {
  std::vector<double> truth = Qualities(50, 0.02);
  truth[17] = Logit(0.2);
  Portal portal;
  portal.AddItems(50);
  Traffic traffic(portal, Traffic::Alike(truth));
  traffic.batch = 1000;
  traffic.spacing = 20;
  traffic.click_delay = 200 * kMillisecond;
  traffic.Run(60'000);
  EXPECT_GT(traffic.Run(10'000).share_of_gap(), 0.97);
  EXPECT_NEAR(portal.Stats("item17").estimated_ctr(), 0.18, 0.035);
}

// Impressions and clicks of one item, in the order that `clicks_first` says.
v1::ItemStats ImportHistory(int impressions, int clicks, bool clicks_first) {
  Portal portal;
  portal.AddItems(1);
  for (const bool is_click : {clicks_first, !clicks_first}) {
    for (int i = 0; i < (is_click ? clicks : impressions); i += 100) {
      std::vector<v1::Event> events(100, Text{"module: 'home' item_id: 'item0'"});
      for (int j = 0; j < 100; ++j) {
        events[j].set_type(is_click ? "click" : "impression");
        events[j].set_event_id(std::to_string(i + j));
      }
      portal.Send(events);
    }
  }
  return portal.Stats("item0");
}

TEST(Popularity, DoesNotDependOnTheOrderOfImpressionsAndClicks) {
  for (const int clicks : {300, 6000}) {
    for (const bool clicks_first : {false, true}) {
      const v1::ItemStats stats = ImportHistory(10'000, clicks, clicks_first);
      const double rate = clicks / 10'000.0;
      EXPECT_NEAR(stats.estimated_ctr(), rate, 0.02 * rate);
      EXPECT_NEAR(stats.ctr_high() - stats.ctr_low(),
                  2 * 1.96 * std::sqrt(rate * (1 - rate) / 10'000), 0.001);
    }
  }
}

TEST(Popularity, IntervalsCoverTheTruth) {
  const std::vector<double> truth = Qualities(300, 0.05);
  Portal portal("modules { name: 'home' policy { name: 'uniform' } }");
  portal.AddItems(300);
  Traffic traffic(portal, Traffic::Alike(truth));
  traffic.batch = 500;
  traffic.Run(100'000);
  int covered = 0;
  for (size_t i = 0; i < truth.size(); ++i) {
    const v1::ItemStats stats = portal.Stats(ItemId(i));
    covered += stats.ctr_low() < Sigmoid(truth[i]) && Sigmoid(truth[i]) < stats.ctr_high();
  }
  EXPECT_NEAR(covered / 300.0, 0.95, 0.035);
}

TEST(Popularity, SeparatesSlotEffectsFromQuality) {
  const std::vector<double> truth = Qualities(30, 0.08);
  Portal portal;
  portal.AddItems(30);
  Traffic traffic(portal, Traffic::Alike(truth));
  traffic.slot_effects = {0, -0.5, -0.8, -1.1, -1.4, -1.6};
  traffic.batch = 200;
  traffic.Run(120'000);
  // The items in low slots are rated as if in the first.
  const v1::RecommendResponse reply = portal.Recommend("count: 6 dry_run: true");
  for (const auto& item : reply.items()) {
    EXPECT_NEAR(Logit(item.ctr()), truth[NumberOf(item.item_id())], 0.15) << item.item_id();
  }
}

TEST(Popularity, FollowsAChangeOfTaste) {
  Portal portal;
  portal.AddItems(2);
  Traffic before(portal, Traffic::Alike({Logit(0.1), Logit(0.05)}));
  Traffic after(portal, Traffic::Alike({Logit(0.03), Logit(0.1)}));
  before.spacing = after.spacing = 10 * kSecond;
  before.Run(40'000);
  after.Run(10'000);
  EXPECT_GT(after.Run(2000).share_of_gap(), 0.9);
}

TEST(Popularity, StillExploresNewItemsAfterAMonthOfThinTraffic) {
  Portal portal("modules { name: 'home' max_age { seconds: 259200 } }");
  Traffic traffic(portal, Traffic::Alike(Qualities(150, 0.05)));
  traffic.spacing = kDay / 1000;
  for (size_t day = 0; day < 30; ++day) {
    portal.AddItems(5, day * 5);
    traffic.Run(1000);
  }
  const v1::ItemStats unseen = portal.Stats("new");
  const double deviation = (Logit(unseen.ctr_high()) - Logit(unseen.ctr_low())) / (2 * 1.96);
  EXPECT_NEAR(deviation, 0.5, 0.2);
  EXPECT_NEAR(Logit(unseen.estimated_ctr()), Logit(0.05), 0.5);
}

}  // namespace
}  // namespace lede::testing
