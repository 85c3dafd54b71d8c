#include <cmath>

#include "insight/forecaster.h"
#include "tests/insight/desk.h"

namespace lede {
namespace {

// Readers who each make several visits, to stories of unequal appeal.
void Browse(Desk& desk, Random& random, int minutes, double on_phones = 0.5) {
  for (int minute = 0; minute < minutes; ++minute, desk.Wait(kMinute)) {
    for (uint32_t reader = 30 + random.Below(60); reader > 0; --reader) {
      const auto context = On(random.Uniform() < on_phones ? "phone" : Name("d", random.Below(3)));
      for (uint32_t visit = 1 + random.Below(6); visit > 0; --visit) desk.Show({}, context);
      desk.Report("click", Name("s", random.Below(1 + random.Below(100))));
    }
  }
}

Desk Stocked() {
  Desk desk;
  for (int i = 0; i < 100; ++i) desk.Publish(Name("s", i), {Name("t", i % 10)});
  return desk;
}

TEST(Trends, AreRareUnderSteadyTraffic) {
  Desk desk = Stocked();
  Random random(1);
  int alarms = 0;
  for (int look = 0; look < 200; ++look) {
    Browse(desk, random, 15);
    const auto trends = desk.Trends();
    alarms += trends.stories_size() + trends.topics_size() + trends.shifts_size();
  }
  // Of 600 lists, each meant to hold a false alarm one time in a hundred.
  EXPECT_LE(alarms, 12);
}

TEST(Trends, ListARisingStoryItsTopicsAndAShift) {
  Desk desk = Stocked();
  Random random(2);
  Browse(desk, random, 60);
  desk.Publish("storm", {"Weather/Storms"});
  desk.Publish("gone", {"t1"});
  v1::Item hidden;
  hidden.set_id("embargoed");
  hidden.add_topics("merger");
  *hidden.mutable_publish_time() = ToTimestamp(desk.now + kDay);
  ASSERT_TRUE(desk.items.Upsert(hidden, desk.now).ok());
  hidden.set_id("private");
  hidden.clear_publish_time();
  hidden.set_producer_id("ann");
  hidden.set_visibility(v1::Item::CONNECTIONS);
  ASSERT_TRUE(desk.items.Upsert(hidden, desk.now).ok());
  for (int i = 0; i < 25; ++i) {
    for (const char* id : {"storm", "gone", "embargoed", "private", "unknown"})
      desk.Report("click", id);
    desk.Report("read", "storm");
  }
  ASSERT_TRUE(desk.items.Delete("gone", {}, desk.now).ok());
  Browse(desk, random, 15, 0.7);

  const auto trends = desk.Trends();
  ASSERT_EQ(trends.stories_size(), 1);
  EXPECT_EQ(trends.stories(0).title(), "On storm");
  EXPECT_EQ(trends.stories(0).rise().reads(), 25);
  EXPECT_EQ(trends.stories(0).reads_so_far(), 25);
  EXPECT_FALSE(trends.stories(0).has_forecast());
  std::vector<std::string> topics;
  for (const auto& topic : trends.topics()) topics.push_back(topic.topic());
  EXPECT_THAT(topics, testing::UnorderedElementsAre("Weather", "Weather/Storms"));
  ASSERT_GE(trends.shifts_size(), 1);
  EXPECT_EQ(trends.shifts(0).slice().value(), "phone");
  EXPECT_NEAR(trends.shifts(0).share(), 0.7, 0.05);
  EXPECT_NEAR(trends.shifts(0).earlier_share(), 0.5, 0.05);
}

TEST(Trends, WorkInASitesFirstMinutes) {
  Desk desk = Stocked();
  Random random(3);
  Browse(desk, random, 2);
  for (int i = 0; i < 40; ++i) desk.Report("read", "s99");
  Browse(desk, random, 1);
  const auto trends = desk.Trends();
  ASSERT_EQ(trends.stories_size(), 1);
  EXPECT_EQ(trends.stories(0).item_id(), "s99");
}

class Forecasts : public testing::TestWithParam<Micros> {};

// Stories that last about the parameter, at their expiry, their deletion or the horizon.
TEST_P(Forecasts, CoverNineInTenAndBeatTheCountSoFar) {
  const Micros step = GetParam() / 60;
  Desk desk;
  insight::Forecaster forecaster;
  Random random(4);
  struct Story {
    std::string id;
    Micros birth, life;
    double rate, fading;
    double reads = 0, early_reads = 0;
    std::optional<insight::Forecast> forecast;
  };
  std::vector<Story> live;
  double judged = 0, covered = 0, error = 0, naive_error = 0;
  int first_forecast = 0;
  for (int turn = 0; turn < 1500; ++turn, desk.now += step) {
    const Micros life = std::min(kDay, (40 + random.Below(40)) * step);
    live.push_back({Name("s", turn), desk.now, life, 4 * std::exp(random.Normal()),
                    0.95 + 0.04 * random.Uniform()});
    const bool is_deleted = GetParam() == kHour;
    desk.Publish(live.back().id, {}, life == kDay || is_deleted ? 0 : life);
    for (Story& story : live) {
      const Item& item = *desk.items.Find(KeyOfItem(story.id));
      if (desk.now - story.birth == 10 * step) {
        story.early_reads = story.reads;
        story.forecast = forecaster.Predict(item, desk.now);
        if (story.forecast && first_forecast == 0) first_forecast = turn;
      }
      if (desk.now - story.birth == story.life) {
        EXPECT_TRUE(!is_deleted || desk.items.Delete(story.id, {}, desk.now).ok());
        if (!story.forecast || story.early_reads < 5) continue;
        ++judged;
        covered += story.forecast->low <= story.reads && story.reads <= story.forecast->high;
        error += std::abs(std::log(story.forecast->reads / story.reads));
        naive_error += std::abs(std::log(story.early_reads / story.reads));
        continue;
      }
      story.rate *= story.fading;
      for (double at = 0; (at -= std::log(1 - random.Uniform()) / story.rate) < 1; ++story.reads)
        forecaster.AddRead(item, true, desk.now + std::llround(at * ToSeconds(step) * 1e6),
                           desk.now + step);
    }
    std::erase_if(live, [&](const Story& story) { return desk.now - story.birth == story.life; });
    forecaster.Tick(desk.now, desk.items);
  }
  EXPECT_GT(judged, 1200);
  EXPECT_NEAR(covered / judged, 0.9, 0.035);
  EXPECT_LT(error, naive_error / 4);
  EXPECT_LT(first_forecast, 90);
}

INSTANTIATE_TEST_SUITE_P(Lifetimes, Forecasts, testing::Values(10 * kMinute, kHour, kDay));

}  // namespace
}  // namespace lede
