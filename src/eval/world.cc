#include "eval/world.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <numeric>
#include <utility>

#include "base/logistic.h"
#include "eval/draws.h"

namespace lede {
namespace {

constexpr double kKeenestHour = 21;

}  // namespace

double DailyWave(Micros time, double peak_hour) {
  return std::cos(2 * std::numbers::pi * (ToHours(time % kDay) - peak_hour) / 24);
}

World::World(const Scenario& scenario, uint64_t seed, Micros start)
    : world_(scenario.world), newsroom_(scenario, seed, start), upcoming_(newsroom_.NextStory()) {}

std::vector<const Story*> World::AdvanceTo(Micros now) {
  std::erase_if(live_, [&](const LiveStory* live) {
    return live->story.end_time <= now && by_id_.erase(std::string(live->story.item.id())) > 0;
  });
  std::vector<const Story*> arrivals;
  for (; upcoming_.publish_time <= now; upcoming_ = newsroom_.NextStory()) {
    if (upcoming_.end_time <= now) continue;
    LiveStory& live = by_id_[upcoming_.item.id()];
    live.story = std::move(upcoming_);
    live_.push_back(&live);
    arrivals.push_back(&live.story);
  }
  const double mood = world_.click_swing() * DailyWave(now, kKeenestHour);
  for (LiveStory* live : live_) live->level = mood + LevelAt(live->story, now);
  best_for_anonymous_.assign(std::max(world_.readers().regions(), 1) * kDevices.size(), {});
  return arrivals;
}

double World::LevelAt(const Story& story, Micros now) const {
  const v1::WorldStories& stories = world_.stories();
  const double age = ToHours(now - story.publish_time);
  double level = now < story.rewrite_time ? story.appeal : story.rewritten.appeal;
  if (story.ageing > 0) level -= story.ageing * std::log(1 + age / stories.ageing_hours());
  if (story.breaking_lift > 0) {
    level += story.breaking_lift * std::exp(-age / stories.breaking_hours());
  }
  return level;
}

double World::LogOdds(const Visitor& visitor, const LiveStory& live) const {
  const Story& story = live.story;
  double log_odds = live.level + story.by_region[visitor.region] + story.by_device[visitor.device];
  if (visitor.known == nullptr) return log_odds;
  const KnownReader& reader = *visitor.known;
  log_odds +=
      std::inner_product(story.flavour.begin(), story.flavour.end(), reader.liking.begin(), 0.0F);
  if (const auto found = reader.memories.find(story.number); found != reader.memories.end()) {
    log_odds -= world_.readers().fatigue() * std::log(1 + found->second.looks);
    if (found->second.clicked) log_odds -= world_.readers().already_read();
  }
  return log_odds;
}

double World::ClickChance(const Visitor& visitor, absl::string_view id) const {
  const auto found = by_id_.find(id);
  return found == by_id_.end() ? 0 : Sigmoid(LogOdds(visitor, found->second));
}

double World::ExpectedClicks(const std::vector<double>& chances) const {
  double clicks = 0;
  double still_looking = 1;
  for (const double chance : chances) {
    clicks += still_looking * chance;
    still_looking *=
        (1 - world_.page().drop_off()) * (1 - world_.page().leave_after_click() * chance);
  }
  return clicks;
}

// Even in a cascade, the best list is the likeliest stories, likeliest first.
double World::BestClicks(const Visitor& visitor) {
  chances_.clear();
  for (const LiveStory* live : live_) chances_.push_back(LogOdds(visitor, *live));
  const auto slots = std::min<ptrdiff_t>(world_.page().slots(), std::ssize(chances_));
  std::partial_sort(chances_.begin(), chances_.begin() + slots, chances_.end(), std::greater());
  chances_.resize(slots);
  for (double& log_odds : chances_) log_odds = Sigmoid(log_odds);
  return ExpectedClicks(chances_);
}

double World::RandomClicks(const Visitor& visitor, Random& random) {
  chances_.clear();
  picks_.clear();
  while (picks_.size() < std::min<size_t>(world_.page().slots(), live_.size())) {
    const uint32_t pick = random.Below(live_.size());
    if (std::ranges::find(picks_, pick) != picks_.end()) continue;
    picks_.push_back(pick);
    chances_.push_back(Sigmoid(LogOdds(visitor, *live_[pick])));
  }
  return ExpectedClicks(chances_);
}

Expectations World::Expect(const Visitor& visitor, Page page, Random& random) {
  chances_.clear();
  for (const absl::string_view id : page) chances_.push_back(ClickChance(visitor, id));
  Expectations expected{.shown = ExpectedClicks(chances_)};
  expected.random = RandomClicks(visitor, random);
  if (visitor.known != nullptr) {
    expected.best = BestClicks(visitor);
    return expected;
  }
  auto& best = best_for_anonymous_[visitor.region * kDevices.size() + visitor.device];
  if (!best) best = BestClicks(visitor);
  expected.best = *best;
  return expected;
}

std::vector<size_t> World::Browse(const Visitor& visitor, Page page, Random& random) const {
  const bool remembers = visitor.known != nullptr &&
                         (world_.readers().fatigue() > 0 || world_.readers().already_read() > 0);
  std::vector<size_t> clicks;
  for (size_t slot = 0; slot < page.size(); ++slot) {
    const bool clicked = Happens(ClickChance(visitor, page[slot]), random);
    if (clicked) clicks.push_back(slot);
    if (const auto found = remembers ? by_id_.find(page[slot]) : by_id_.end();
        found != by_id_.end()) {
      KnownReader::Memory& memory = visitor.known->memories[found->second.story.number];
      ++memory.looks;
      memory.clicked |= clicked;
    }
    if (clicked && Happens(world_.page().leave_after_click(), random)) break;
    if (Happens(world_.page().drop_off(), random)) break;
  }
  return clicks;
}

}  // namespace lede
