#include "eval/simulation.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <memory>
#include <vector>

namespace lede {
namespace {

constexpr absl::Time kStart = absl::FromUnixSeconds(1'700'000'000);

// An engine with a default module and a uniform one, in a world that turns over twice a run.
class Portal {
 public:
  explicit Portal(uint64_t seed, int factor_count = kTopicCount)
      : engine_(Engine::Open(Config(factor_count), *store_, {.client_clock = true, .seed = seed})
                    .value()),
        simulation_({.seed = seed, .live_stories = 20, .story_life = absl::Hours(2)}, kStart,
                    {"home", "uniform"}, 3, *engine_) {}

  absl::StatusOr<std::vector<Tally>> Run(int visits_per_minute) {
    std::vector<Tally> totals(2);
    for (int minute = 0; minute < 240; ++minute) {
      const auto tallies = simulation_.Step(kStart + absl::Minutes(minute), visits_per_minute);
      if (!tallies.ok()) return tallies.status();
      for (size_t module = 0; module < totals.size(); ++module)
        totals[module] += (*tallies)[module];
    }
    return totals;
  }

  // What the engine has counted on module "home", expired stories included.
  Tally Counted() {
    v1::GetItemStatsRequest request;
    request.set_module("home");
    const auto listing = engine_->Call(&Engine::ListItems, v1::ListItemsRequest()).value();
    for (const v1::Item& item : listing.items()) request.add_item_ids(item.id());
    const auto stats = engine_->Call(&Engine::GetItemStats, request).value();
    Tally total;
    for (const v1::ItemStats& item : stats.items()) {
      total += {item.impression_count(), item.click_count()};
    }
    return total;
  }

 private:
  static v1::Config Config(int factor_count) {
    v1::Config config;
    config.set_factor_count(factor_count);
    config.add_modules()->set_name("home");
    config.add_modules()->set_name("uniform");
    config.mutable_modules(1)->mutable_policy()->set_name("uniform");
    return config;
  }

  std::unique_ptr<Store> store_ = NewMemoryStore();
  std::unique_ptr<Engine> engine_;
  Simulation simulation_;
};

TEST(Simulation, LearningBeatsUniformOnClicksAndRegret) {
  for (const uint64_t seed : {1, 2, 3}) {
    const std::vector<Tally> tallies = Portal(seed).Run(100).value();
    EXPECT_GT(tallies[0].Ctr(), 1.5 * tallies[1].Ctr()) << seed;
    EXPECT_LT(tallies[0].regret, 0.7 * tallies[1].regret) << seed;
    // Clicks and regret add up to the same best, but for sampling error.
    const double best = static_cast<double>(tallies[1].clicks) + tallies[1].regret;
    EXPECT_NEAR(static_cast<double>(tallies[0].clicks) + tallies[0].regret, best, 0.04 * best);
  }
}

TEST(Simulation, TalliesWhatTheEngineCounts) {
  Portal portal(1);
  const Tally tally = portal.Run(10).value()[0];
  EXPECT_EQ(tally.slots, 240 * 10 * 3);
  EXPECT_EQ(portal.Counted().slots, tally.slots);
  EXPECT_EQ(portal.Counted().clicks, tally.clicks);
}

TEST(Simulation, RepeatsExactlyUnderTheClientClock) {
  EXPECT_EQ(Portal(4).Run(5).value()[0].regret, Portal(4).Run(5).value()[0].regret);
}

TEST(Simulation, FailsIfTheEngineRefusesItsReaders) {
  EXPECT_THAT(Portal(1, 2).Run(1).status().ToString(), testing::HasSubstr("factor"));
}

}  // namespace
}  // namespace lede
