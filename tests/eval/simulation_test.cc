#include "eval/simulation.h"

#include <algorithm>
#include <map>

#include "eval/run.h"
#include "tests/eval/worlds.h"

namespace lede {
namespace {

// Shows the stories that it was last, or first, told of; and keeps all that it hears.
struct Recorder final : Player {
  absl::Status Write(const v1::UpsertUsersRequest& request) override {
    users += request.users_size();
    return absl::OkStatus();
  }
  absl::Status Write(const v1::UpsertItemsRequest& request) override {
    items.insert(items.end(), request.items().begin(), request.items().end());
    return absl::OkStatus();
  }
  absl::Status Write(const v1::DeleteItemsRequest& request) override {
    deletions += request.ids_size();
    return absl::OkStatus();
  }
  absl::Status Write(const v1::FeedbackRequest& request) override {
    for (const v1::Event& event : request.events()) events[event.type()].push_back(event);
    return absl::OkStatus();
  }
  absl::Status Recommend(const v1::BatchRecommendRequest& batch,
                         v1::BatchRecommendResponse& response) override {
    EXPECT_LE(batch.requests_size(), 1000);
    for (const v1::RecommendRequest& request : batch.requests()) {
      v1::RecommendResponse& list = *response.add_responses();
      list.set_decision_id(std::to_string(requests.size()));
      requests.push_back(request);
      for (int slot = 0; slot < request.count(); ++slot) {
        v1::RecommendedItem& item = *list.add_items();
        item.set_item_id(items.at(shows_newest ? items.size() - 1 - slot : slot).id());
        item.set_ctr(0.1);
      }
    }
    return absl::OkStatus();
  }

  Run Play(const Scenario& scenario, uint64_t seed = 1) {
    return PlayWorld(scenario, seed, "home", *this).value();
  }
  const v1::RecommendRequest& RequestOf(const v1::Event& event) const {
    return requests.at(std::stoul(event.decision_id()));
  }
  std::string StoriesAndVisitors() const {
    std::string text;
    for (const auto& item : items) text += item.ShortDebugString();
    for (const auto& request : requests) text += request.ShortDebugString();
    return text;
  }

  bool shows_newest = true;
  int users = 0;
  int deletions = 0;
  std::vector<v1::Item> items;
  std::vector<v1::RecommendRequest> requests;
  std::map<std::string, std::vector<v1::Event>> events;
};

TEST(Simulation, StoriesAndVisitorsDependOnTheSeedAndNotOnWhatIsShown) {
  const Scenario scenario = SmallScenario(R"(
      stories { rewritten_share: 0.3 } readers { known: 50 anonymous_share: 0.5 fatigue: 1 }
      delivery { lost_beacon_share: 0.2 webhook_delay_seconds: 60 })");
  Recorder newest;
  Recorder oldest;
  Recorder reseeded;
  oldest.shows_newest = false;
  EXPECT_GT(newest.Play(scenario).total.clicks, 2 * oldest.Play(scenario).total.clicks);
  reseeded.Play(scenario, 2);
  EXPECT_TRUE(newest.StoriesAndVisitors() == oldest.StoriesAndVisitors());
  EXPECT_FALSE(newest.StoriesAndVisitors() == reseeded.StoriesAndVisitors());
}

TEST(Simulation, TrafficPeaksInTheAfternoonAndAddsUp) {
  Recorder player;
  const lede::Run run = player.Play(SmallScenario("hours: 24 visits: 48000 traffic_swing: 0.5"));
  EXPECT_EQ(run.total.visits, 48000);
  ASSERT_EQ(run.periods.size(), 48);
  EXPECT_NEAR(run.periods[6].visits, 500, 5);
  EXPECT_NEAR(run.periods[30].visits, 1500, 5);
}

TEST(Simulation, LargeStepsAreSplitIntoCalls) {
  Recorder player;
  player.Play(SmallScenario(R"(hours: 1 step_seconds: 3600 visits: 2500
      readers { known: 12000 traits: 2 supplies_factors: true })"));
  EXPECT_EQ(player.requests.size(), 2500);
  EXPECT_EQ(player.users, 12000);
}

TEST(Simulation, ClicksArriveInOrderWithTheirOwnTimes) {
  Recorder player;
  player.Play(SmallScenario("visits: 20000 page { click_delay_seconds: 100 }"));
  std::vector<double> delays;
  Micros last = 0;
  for (const v1::Event& click : player.events["click"]) {
    ASSERT_GE(ToMicros(click.time()), last);
    last = ToMicros(click.time());
    delays.push_back(ToSeconds(last - ToMicros(player.RequestOf(click).time())));
  }
  ASSERT_GT(delays.size(), 1000);
  std::ranges::sort(delays);
  EXPECT_NEAR(delays[delays.size() / 2], 100, 8);
}

TEST(Simulation, APublisherCachesPagesAndLosesBeacons) {
  Recorder player;
  const lede::Run run = player.Play(SmallScenario(R"(visits: 20000 step_seconds: 20
      delivery { cache_seconds: 60 declared_crawler_share: 0.1 hidden_crawler_share: 0.2
                 lost_beacon_share: 0.25 })"));
  EXPECT_NEAR(run.total.visits, 14000, 250);
  EXPECT_EQ(std::ranges::count_if(player.requests, &v1::RecommendRequest::cacheable), 6 * 60);
  EXPECT_NEAR(std::ranges::count_if(player.requests, &v1::RecommendRequest::no_learning), 2000,
              150);
  EXPECT_NEAR(player.events["impression"].size(), 3 * 18000 * 0.75, 700);
  EXPECT_NEAR(player.events["click"].size() / run.total.clicks, 0.75, 0.03);
  for (const auto& [type, events] : player.events) {
    for (const v1::Event& event : events) {
      ASSERT_TRUE(player.RequestOf(event).cacheable());
      ASSERT_FALSE(event.page_view_id().empty());
    }
  }
}

TEST(Simulation, WebhooksComeTwiceAndOutOfOrder) {
  Recorder player;
  player.Play(SmallScenario(R"(stories { live: 200 rewritten_share: 0.5 retracted_share: 0.1 }
      delivery { webhook_delay_seconds: 600 repeated_webhook_share: 0.3 })"));
  std::map<std::string, Micros> latest;
  int repeated = 0;
  int stale = 0;
  for (const v1::Item& item : player.items) {
    Micros& known = latest[item.id()];
    repeated += ToMicros(item.update_time()) == known;
    stale += ToMicros(item.update_time()) < known;
    known = std::max(known, ToMicros(item.update_time()));
  }
  EXPECT_GT(repeated, 50);
  EXPECT_GT(stale, 20);
  EXPECT_GT(player.deletions, 20);
}

TEST(Simulation, CalibrationCountsWhatThePortalSeesAfterADay) {
  Recorder player;
  const v1::Calibration calibration = player
                                          .Play(SmallScenario(R"(hours: 48 visits: 80000
      stories { quality_spread: 0 } delivery { hidden_crawler_share: 0.2 lost_beacon_share: 0.25 })"))
                                          .calibration.ByDecile();
  ASSERT_EQ(calibration.deciles_size(), 1);
  EXPECT_EQ(calibration.deciles(0).impressions(), 40000);
  EXPECT_NEAR(calibration.deciles(0).observed_ctr(), 0.1 * 0.8 * 0.75, 0.004);
}

TEST(Simulation, SignalsOfPopularityStaySoundAsStoriesRetire) {
  const Scenario scenario = SmallScenario(R"(hours: 2 visits: 30000 step_seconds: 15
      stories { live: 60 life_hours: 0.75 base_ctr: 0.025 breaking_share: 0.1 breaking_lift: 1.2
                breaking_hours: 0.2 }
      readers { known: 1500 })");
  v1::Config config;
  config.add_modules()->set_name("home");
  const v1::Config plain = config;
  config.mutable_modules(0)->add_signals(v1::TRENDING);
  config.mutable_modules(0)->add_signals(v1::POPULAR);
  for (int seed = 0; seed < 4; ++seed) {
    EXPECT_GT(PlayWorld(scenario, seed, config)->total.expected_clicks,
              0.85 * PlayWorld(scenario, seed, plain)->total.expected_clicks)
        << seed;
  }
}

}  // namespace
}  // namespace lede
