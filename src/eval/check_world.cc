#include "eval/check_world.h"

#include <initializer_list>

#include "base/status.h"
#include "eval/headlines.h"

namespace lede {
namespace {

constexpr double kMaxEffect = 10;
constexpr double kMaxHours = 24 * 366;
constexpr double kMinHours = 0.01;
constexpr double kDaySeconds = 86'400;

struct Range {
  absl::string_view field;
  double value;
  double least;
  double most;
};

absl::Status CheckRanges(absl::string_view prefix, std::initializer_list<Range> ranges) {
  for (const auto& [field, value, least, most] : ranges) {
    if (value >= least && value <= most) continue;
    return Invalid(prefix, field, " is ", value, ": give a value from ", least, " to ", most);
  }
  return absl::OkStatus();
}

// A field of a message, under its own name.
#define LEDE_FIELD(message, field) #field, static_cast < double>((message).field())

absl::Status CheckStories(const v1::WorldStories& stories) {
  const bool english = stories.vocabulary() == 0 && !stories.upworthy();
  return CheckRanges(
      "stories.",
      {{LEDE_FIELD(stories, live), 1, 100'000},
       {LEDE_FIELD(stories, life_hours), kMinHours, kMaxHours},
       {LEDE_FIELD(stories, life_variation), 0, 0.9},
       {LEDE_FIELD(stories, vocabulary), 0, 100'000},
       {english ? "topics (with no vocabulary)" : "topics", static_cast<double>(stories.topics()),
        0, english ? double{kEnglishTopicCount} : 256},
       {LEDE_FIELD(stories, sources), 0, 10'000},
       {LEDE_FIELD(stories, base_ctr), stories.upworthy() ? 0 : 1e-6, 0.99},
       {LEDE_FIELD(stories, quality_spread), 0, kMaxEffect},
       {LEDE_FIELD(stories, topic_spread), 0, kMaxEffect},
       {LEDE_FIELD(stories, source_spread), 0, kMaxEffect},
       {LEDE_FIELD(stories, word_spread), 0, kMaxEffect},
       {LEDE_FIELD(stories, ageing), 0, kMaxEffect},
       {LEDE_FIELD(stories, ageing_hours), stories.ageing() > 0 ? kMinHours : 0, kMaxHours},
       {LEDE_FIELD(stories, breaking_share), 0, 1},
       {LEDE_FIELD(stories, breaking_lift), 0, kMaxEffect},
       {LEDE_FIELD(stories, breaking_hours), stories.breaking_share() > 0 ? kMinHours : 0,
        kMaxHours},
       {LEDE_FIELD(stories, rewritten_share), 0, 1},
       {LEDE_FIELD(stories, retracted_share), 0, 1}});
}

absl::Status CheckReaders(const v1::WorldReaders& readers, int topic_count) {
  if (!v1::WorldReaders::Taste_IsValid(readers.taste())) {
    return Invalid("readers.taste is unknown: choose LINEAR, CURVED or FOLLOWS");
  }
  if (readers.taste() == v1::WorldReaders::FOLLOWS && topic_count < 3) {
    return Invalid("readers.taste is FOLLOWS: set stories.topics to 3 or more");
  }
  const bool needs_traits = readers.taste_spread() > 0 || readers.supplies_factors();
  return CheckRanges("readers.", {{LEDE_FIELD(readers, known), 0, 1e6},
                                  {LEDE_FIELD(readers, anonymous_share), 0, 1},
                                  {LEDE_FIELD(readers, taste_spread), 0, kMaxEffect},
                                  {LEDE_FIELD(readers, traits), needs_traits ? 1.0 : 0.0, 64},
                                  {LEDE_FIELD(readers, factor_noise), 0, kMaxEffect},
                                  {LEDE_FIELD(readers, regions), 0, 256},
                                  {LEDE_FIELD(readers, region_spread), 0, kMaxEffect},
                                  {LEDE_FIELD(readers, device_spread), 0, kMaxEffect},
                                  {LEDE_FIELD(readers, fatigue), 0, kMaxEffect},
                                  {LEDE_FIELD(readers, already_read), 0, kMaxEffect}});
}

absl::Status CheckPage(const v1::WorldPage& page) {
  return CheckRanges("page.", {{LEDE_FIELD(page, slots), 1, 100},
                               {LEDE_FIELD(page, drop_off), 0, 1},
                               {LEDE_FIELD(page, leave_after_click), 0, 1},
                               {LEDE_FIELD(page, click_delay_seconds), 0, kDaySeconds}});
}

absl::Status CheckDelivery(const v1::WorldDelivery& delivery) {
  return CheckRanges("delivery.", {{LEDE_FIELD(delivery, cache_seconds), 0, 900},
                                   {LEDE_FIELD(delivery, declared_crawler_share), 0, 0.45},
                                   {LEDE_FIELD(delivery, hidden_crawler_share), 0, 0.45},
                                   {LEDE_FIELD(delivery, lost_beacon_share), 0, 1},
                                   {LEDE_FIELD(delivery, webhook_delay_seconds), 0, kDaySeconds},
                                   {LEDE_FIELD(delivery, repeated_webhook_share), 0, 1}});
}

}  // namespace

absl::Status CheckWorld(const v1::World& world) {
  LEDE_RETURN_IF_ERROR(CheckRanges("", {{LEDE_FIELD(world, hours), kMinHours, kMaxHours},
                                        {LEDE_FIELD(world, visits), 1, 1e8},
                                        {LEDE_FIELD(world, step_seconds), 0.1, kDaySeconds},
                                        {LEDE_FIELD(world, traffic_swing), 0, 1},
                                        {LEDE_FIELD(world, click_swing), 0, kMaxEffect}}));
  LEDE_RETURN_IF_ERROR(CheckStories(world.stories()));
  LEDE_RETURN_IF_ERROR(CheckReaders(world.readers(), world.stories().topics()));
  LEDE_RETURN_IF_ERROR(CheckPage(world.page()));
  LEDE_RETURN_IF_ERROR(CheckDelivery(world.delivery()));
  const double steps = world.hours() * 3600 / world.step_seconds();
  const double stories = world.stories().live() * world.hours() / world.stories().life_hours();
  return CheckRanges("", {{"the number of steps (hours over step_seconds)", steps, 1, 1e7},
                          {"visits per step", static_cast<double>(world.visits()) / steps, 0, 1e6},
                          {"the number of stories (live * hours / life_hours)", stories, 0, 1e7}});
}

#undef LEDE_FIELD

}  // namespace lede
