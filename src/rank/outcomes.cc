#include "rank/outcomes.h"

#include <algorithm>
#include <cmath>

#include "base/pace.h"
#include "catalog/tags.h"
#include "google/protobuf/arena.h"

namespace lede {
namespace {

constexpr int kMaxUnconfiguredTypes = 16;
// Past this many, the half that were clicked longest ago are forgotten.
constexpr size_t kMaxItems = 20'000;
constexpr double kEventsInDelay = 500;

}  // namespace

Outcomes::Outcomes(const stored::Outcomes& saved) : types_(saved.types()) {
  for (const stored::Outcomes::Item& item : saved.items()) items_[item.item()] = item;
}

void Outcomes::Save(stored::Outcomes& saved) const {
  *saved.mutable_types() = types_;
  for (const auto& [key, item] : items_) {
    *saved.add_items() = item;
    Pace();
  }
}

int Outcomes::Track(const std::string& type, Micros window, bool is_configured) {
  for (int place = 0; place < types_.size(); ++place) {
    if (types_[place].name() == type) return place;
  }
  if (!is_configured && types_.size() >= kMaxUnconfiguredTypes) return -1;
  stored::Outcomes::Type& added = *types_.Add();
  added.set_name(type);
  added.set_mean_delay_seconds(ToSeconds(window) / 8);
  has_news_ = true;
  return types_.size() - 1;
}

void Outcomes::AddClick(const Item& item, Micros now) {
  if (types_.empty()) return;
  for (stored::Outcomes::Sums& sums : *Open(item, now).mutable_sums())
    sums.mutable_clicks()->set_unripe(sums.clicks().unripe() + 1);
}

void Outcomes::AddOutcome(int type, const Item& item, double before, double after, Micros delay,
                          Micros now) {
  stored::Outcomes::Sums& sums = *Open(item, now).mutable_sums(type);
  sums.set_amount(sums.amount() + after - before);
  sums.set_squares(sums.squares() + after * after - before * before);
  stored::Outcomes::Type& of = types_[type];
  of.set_events(std::min(of.events() + 1, kEventsInDelay));
  of.set_mean_delay_seconds(
      std::lerp(of.mean_delay_seconds(), ToSeconds(std::max<Micros>(delay, 0)), 1 / of.events()));
}

stored::Outcomes::Item& Outcomes::Open(const Item& item, Micros now) {
  if (items_.size() > kMaxItems) {
    std::vector<std::pair<Micros, ItemKey>> by_time;
    for (const auto& [key, each] : items_) by_time.emplace_back(each.time(), key);
    std::ranges::sort(by_time);
    for (size_t i = 0; i < by_time.size() / 2; ++i) items_.erase(by_time[i].second);
  }
  stored::Outcomes::Item& own = items_[item.key];
  own.set_item(item.key);
  if (!item.stored.deleted()) own.set_category(CategoryOf(item.fields()));
  Age(own, now);
  has_news_ = true;
  return own;
}

void Outcomes::Age(stored::Outcomes::Item& item, Micros now) const {
  while (item.sums_size() < types_.size()) item.add_sums();
  const Micros passed = std::max<Micros>(now - item.time(), 0);
  const double kept = Remaining(passed, half_life_);
  item.set_time(now);
  for (int type = 0; type < types_.size(); ++type) {
    stored::Outcomes::Sums& sums = *item.mutable_sums(type);
    stored::Ripening& clicks = *sums.mutable_clicks();
    const double delay = types_[type].mean_delay_seconds();
    const double awaited = delay < 1e-3 ? 0 : std::exp(std::max(-ToSeconds(passed) / delay, -50.0));
    clicks.set_ripe(kept * (clicks.ripe() + (1 - awaited) * clicks.unripe()));
    clicks.set_unripe(kept * awaited * clicks.unripe());
    sums.set_amount(kept * sums.amount());
    sums.set_squares(kept * sums.squares());
  }
}

std::shared_ptr<const Worths> Outcomes::Fit(Micros now) const {
  google::protobuf::Arena arena;
  std::vector<const stored::Outcomes::Item*> aged;
  for (const auto& [key, item] : items_) {
    auto* copy = google::protobuf::Arena::CreateMessage<stored::Outcomes::Item>(&arena);
    Age(*copy = item, now);
    aged.push_back(copy);
    Pace();
  }
  return std::make_shared<Worths>(types_, aged);
}

}  // namespace lede
