// Clicks that come late or not at all, and click rates that change.

#include "tests/model/traffic.h"

namespace lede::testing {
namespace {

std::string Uniform(const std::string& more = "") {
  return "modules { name: 'home' policy { name: 'uniform' } " + more + " }";
}

class Delay : public ::testing::TestWithParam<Micros> {};

TEST_P(Delay, IsLearnedAndDoesNotCountAgainstNewItems) {
  const Micros delay = GetParam();
  Portal portal(Uniform("click_window { seconds: 2000000 }"));
  portal.AddItems(4);
  Traffic traffic(portal, Traffic::Alike({Logit(0.2)}));
  traffic.click_delay = delay;
  traffic.delay_deviation = 0.8;
  traffic.clicks_have_times = true;
  traffic.batch = 100;
  traffic.spacing = delay / 5000;
  traffic.Run(50'000);
  EXPECT_NEAR(portal.Metric("lede_click_delay_seconds") / ToSeconds(delay), 1, 0.15);

  portal.AddItems(1, 4);
  traffic.Run(8000);
  const v1::ItemStats young = portal.Stats("item4");
  EXPECT_LT(young.click_count(), 0.1 * young.impression_count());
  EXPECT_NEAR(young.estimated_ctr(), 0.2, 0.035);
  EXPECT_EQ(portal.Metric("lede_click_stream_stalled"), 0);
}

INSTANTIATE_TEST_SUITE_P(Timing, Delay, ::testing::Values(20 * kSecond, 5 * kMinute, 12 * kHour));

class Outage : public ::testing::TestWithParam<std::tuple<bool, bool>> {};

TEST_P(Outage, IsReportedAndLeavesBeliefsAsTheyWere) {
  const auto [clicks_have_times, catches_up] = GetParam();
  Portal portal("modules { name: 'home' click_window { seconds: 86400 } }");
  portal.AddItems(3);
  Traffic traffic(portal, Traffic::Alike({Logit(0.03), Logit(0.1), Logit(0.04)}));
  traffic.spacing = 200 * kMillisecond;
  traffic.click_delay = 10 * kSecond;
  traffic.clicks_have_times = clicks_have_times;
  traffic.Run(15'000);

  traffic.logger_is_up = false;
  EXPECT_GT(traffic.Run(18'000).share_of_gap(), 0.9);
  EXPECT_EQ(portal.Metric("lede_click_stream_stalled"), 1);
  EXPECT_NEAR(portal.Stats("item1").estimated_ctr(), 0.1, 0.02);

  if (!catches_up) traffic.LoseWaitingClicks();
  traffic.logger_is_up = true;
  const auto after = traffic.Run(3000);
  EXPECT_GT(after.share_of_gap(), 0.9);
  EXPECT_NEAR(after.calibration(), 1, 0.15);
  EXPECT_EQ(portal.Metric("lede_click_stream_stalled"), 0);
  EXPECT_LT(portal.Metric("lede_click_delay_seconds"), 30);
}

INSTANTIATE_TEST_SUITE_P(Timing, Outage, ::testing::Combine(::testing::Bool(), ::testing::Bool()));

TEST(Timing, AModuleThatIsNeverClickedLearnsThat) {
  Portal portal;
  portal.AddItems(3);
  Traffic(portal, Traffic::Alike({-30})).Run(20'000);
  EXPECT_LT(portal.Stats("item0").estimated_ctr(), 0.001);
}

TEST(Timing, PredictionsFollowWhenEveryRateHalves) {
  Portal portal;
  portal.AddItems(3);
  Traffic before(portal, Traffic::Alike({Logit(0.04), Logit(0.1), Logit(0.06)}));
  Traffic after(portal, Traffic::Alike({Logit(0.02), Logit(0.05), Logit(0.03)}));
  before.spacing = after.spacing = kSecond;
  before.batch = after.batch = 100;
  before.Run(100'000);
  after.Run(7200);
  EXPECT_NEAR(after.Run(14'400).calibration(), 1, 0.15);
}

TEST(Timing, ANewHeadlineIsTriedAgain) {
  const auto share_after = [](const std::string& title) {
    Portal portal("modules { name: 'home' policy { random_share: 0 } }");
    portal.AddItems(2, 0, "title: 'Ferry'");
    Traffic before(portal, Traffic::Alike({Logit(0.1), Logit(0.07)}));
    before.Run(30'000);
    portal.AddItems(1, 1, "title: '" + title + "'");
    return Traffic(portal, Traffic::Alike({Logit(0.1), Logit(0.2)})).Run(2000).share_of_gap();
  };
  EXPECT_GT(share_after("Ferry returns"), 0.8);
  EXPECT_LT(share_after("Ferry"), 0);
}

TEST(Timing, AgeAndHourAreLearnedAcrossItems) {
  Portal portal(Uniform("max_age { seconds: 43200 }"));
  const auto log_odds = [&](size_t item) {
    const double age = ToSeconds(portal.now - kStart) / 3600 - static_cast<double>(item);
    return Logit(0.15) - 0.5 * std::log1p(std::max(age, 0.0)) +
           (portal.now % kDay < 12 * kHour ? 0.3 : -0.3);
  };
  size_t items = 0;
  Traffic traffic(portal, [&](Random&, auto&, std::vector<double>& truth) {
    for (size_t item = 0; item < items; ++item) truth.push_back(log_odds(item));
  });
  traffic.batch = 100;
  traffic.spacing = kHour / 1000;
  for (; items < 120; traffic.Run(1000)) {
    portal.AddItems(1, items++, At("publish_time", portal.now - kStart));
    if (items < 96 || portal.now % (12 * kHour) != 6 * kHour) continue;
    portal.Recommend();
    for (const size_t item : {items - 1, items - 10}) {
      EXPECT_NEAR(Logit(portal.Stats(ItemId(item)).estimated_ctr()), log_odds(item), 0.25);
    }
  }
}

}  // namespace
}  // namespace lede::testing
