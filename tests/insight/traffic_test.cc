#include <cmath>

#include "tests/insight/desk.h"

namespace lede {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(Traffic, IsExactWhenLightInEveryPeriodAndSlice) {
  Desk desk;
  for (int i = 0; i < 5; ++i) desk.Publish(Name("s", i));
  struct Showing {
    Micros time;
    std::string item, device;
    bool is_clicked;
  };
  std::vector<Showing> log;
  Random random(1);
  while (desk.now < kStart + 3 * kDay) {
    desk.Wait(random.Below(40) * kSecond);
    // Some of it comes late.
    const Micros ago = random.Below(4) == 0 ? random.Below(3000) * kMinute : 0;
    const Showing& last =
        log.emplace_back(Showing{desk.now - ago, Name("s", random.Below(5)),
                                 Name("d", random.Below(3)), random.Below(5) == 0});
    if (ago == 0) desk.Show({last.item}, On(last.device));
    if (ago != 0) desk.Report("impression", last.item, "", On(last.device), ago);
    if (last.is_clicked) desk.Report("click", last.item, "", On(last.device), ago);
  }
  for (const Micros period : {20 * kMinute, kHour, 5 * kHour, 48 * kHour}) {
    for (const std::string device : {"", "d1"}) {
      const auto reply = desk.Traffic(period, device.empty() ? "" : "device", device);
      const Micros start = ToMicros(reply.start_time());
      const Micros step = ToMicros(reply.step());
      EXPECT_EQ(start, (desk.now - period) / step * step);
      ASSERT_EQ(reply.stories_size(), 5);
      double total = 0;
      for (const auto& story : reply.stories()) {
        std::vector<double> shown((desk.now - start) / step + 1);
        std::vector<double> clicks(shown.size());
        for (const Showing& showing : log) {
          if (showing.time < start || showing.item != story.item_id()) continue;
          if (!device.empty() && showing.device != device) continue;
          ++total;
          ++shown[(showing.time - start) / step];
          clicks[(showing.time - start) / step] += showing.is_clicked;
        }
        EXPECT_THAT(story.series().impressions(), testing::ElementsAreArray(shown));
        EXPECT_THAT(story.series().clicks(), testing::ElementsAreArray(clicks));
      }
      EXPECT_EQ(reply.traffic().impressions(), total);
      ASSERT_EQ(reply.slices_size(), 3);
      for (const auto& slice : reply.slices()) {
        if (slice.slice().value() != device) continue;
        EXPECT_EQ(slice.traffic().impressions(), total);
      }
    }
  }
}

TEST(Traffic, IntervalsCoverUnderSamplingAndAQuietModuleStaysExact) {
  int covered = 0;
  int trending = 0;
  for (int seed = 0; seed < 6; ++seed) {
    Desk desk;
    desk.Wait(seed * kHour);
    for (int i = 0; i < 50; ++i) desk.Publish(Name("s", i));
    Random random(seed);
    double clicks = 0;
    for (int minute = 0; minute < 2; ++minute, desk.Wait(kMinute)) {
      for (int i = 0; i < 200'000; ++i) {
        const std::string id = Name("s", random.Below(50));
        desk.Show({id});
        if (i % 1000 == 0) desk.Show({id}, {}, "quiet");
        if (random.Uniform() >= 0.2) continue;
        desk.Report("click", id);
        ++clicks;
      }
    }
    const auto reply = desk.Traffic();
    EXPECT_EQ(reply.traffic().clicks(), clicks);
    EXPECT_NE(reply.traffic().impressions(), 400'000);
    EXPECT_NEAR(reply.traffic().impressions(), 400'000, 8000);
    EXPECT_EQ(desk.Traffic(kHour, "", "", "quiet").traffic().impressions(), 400);
    for (const auto& story : reply.stories()) {
      covered += story.traffic().ctr_low() <= 0.2 && 0.2 <= story.traffic().ctr_high();
      trending += std::abs(story.trend()) > 2;
    }
  }
  EXPECT_NEAR(covered, 0.95 * 300, 11);
  EXPECT_NEAR(trending, 0.05 * 300, 11);
}

TEST(Traffic, GivesWilsonsIntervalAndAYoungStorysTrend) {
  Desk desk;
  desk.Publish("a");
  for (const int clicks : {5, 15}) {
    for (int i = 0; i < 50; ++i) desk.Show({"a"});
    for (int i = 0; i < clicks; ++i) desk.Report("click", "a");
    desk.Wait(kMinute);
  }
  const auto story = desk.Traffic().stories(0);
  EXPECT_EQ(story.title(), "On a");
  EXPECT_NEAR(story.traffic().ctr_low(), 0.1334, 1e-4);
  EXPECT_NEAR(story.traffic().ctr_high(), 0.2888, 1e-4);
  EXPECT_NEAR(story.trend(), 2.5, 1e-9);
}

TEST(Traffic, CountsOnlyWhatTheLearnerDoes) {
  Desk desk;
  stored::Decision decision;
  decision.set_module("home");
  decision.add_items(KeyOfItem("a"));
  desk.insights->Observe(decision, /*time=*/0);
  decision.set_awaits_impressions(true);
  desk.insights->Observe(decision, desk.now);
  decision.set_awaits_impressions(false);
  decision.set_no_learning(true);
  desk.insights->Observe(decision, desk.now);
  stored::Events events;
  events.set_module("home");
  stored::Event& click = *events.add_events();
  click.set_type("click");
  click.set_time(desk.now);
  click.set_no_learning(true);
  desk.insights->Observe(events, desk.now, desk.items);
  desk.Report("share", "a");
  desk.Report("read", "a");
  desk.Report("click", "a", "", {}, 3 * kDay);
  EXPECT_EQ(desk.Traffic(48 * kHour).traffic().impressions(), 0);
  EXPECT_EQ(desk.Traffic(48 * kHour).traffic().clicks(), 0);
}

TEST(Traffic, SlicesByValuesAsTheCallerGaveThem) {
  Desk desk;
  stored::Context context = On("phone");
  for (const auto& [name, value] : {std::pair("country", "/us"),
                                    {"region", "/us/n/a"},
                                    {"browser", "lynx"},
                                    {"segment", "owls@12"}}) {
    context.add_attribute_names(name);
    context.add_attribute_values(value);
  }
  desk.Show({"a"}, context);
  const auto reply = desk.Traffic();
  std::vector<std::string> values;
  for (const auto& slice : reply.slices()) values.push_back(slice.slice().value());
  EXPECT_THAT(values, ElementsAre("phone", "us", "n/a", "owls"));
  EXPECT_EQ(desk.Traffic(kHour, "region", "n/a").traffic().impressions(), 1);
}

TEST(Traffic, RecoversFromAClockThatWasYearsAhead) {
  Desk desk;
  for (const Micros jump : {3000 * kDay, -3000 * kDay}) {
    desk.Wait(jump);
    desk.Show({"a"});
    desk.Report("click", "a", Name("u", desk.now));
    desk.Wait(2 * kMinute);
    EXPECT_EQ(desk.Traffic().traffic().impressions(), 1);
    EXPECT_EQ(desk.Audience().all().readers(), 1);
  }
}

TEST(Traffic, RefusesBadRequests) {
  const Desk desk;
  const auto refusal = [&](const auto& edit) {
    v1::GetTrafficRequest request;
    request.set_module("home");
    edit(request);
    v1::GetTrafficResponse response;
    return std::string(
        desk.insights->GetTraffic(request, response, desk.items, desk.now).message());
  };
  for (const int64_t seconds : {int64_t{-1}, int64_t{0}, int64_t{172'801}, INT64_MAX}) {
    EXPECT_THAT(refusal([&](auto& r) { r.mutable_period()->set_seconds(seconds); }),
                HasSubstr("48 hours"));
  }
  EXPECT_THAT(refusal([](auto& r) { r.mutable_slice()->set_attribute("os"); }),
              HasSubstr("breakdowns: device, country"));
  EXPECT_THAT(refusal([](auto& r) { r.mutable_slice()->set_attribute("city"); }),
              HasSubstr("slice.value"));
  EXPECT_THAT(refusal([](auto& r) {
                for (int i = 0; i <= 200; ++i) r.add_item_ids("a");
              }),
              HasSubstr("item_ids"));
}

}  // namespace
}  // namespace lede
