#include "learn/scoreboard.h"

#include <algorithm>

#include "base/pace.h"
#include "catalog/activity.h"
#include "lede/random.h"

namespace lede {
namespace {

// Past this many, periods are merged in pairs.
constexpr int kMaxPeriods = 16;
constexpr int kItemGroups = 256;

}  // namespace

Scoreboard::Scoreboard(stored::Scoreboard& scores, int arm_count, int max_readers)
    : scores_(scores), max_readers_(max_readers) {
  scores_.mutable_impressions()->Resize(arm_count, 0);
  scores_.mutable_clicks()->Resize(arm_count, 0);
  scores_.mutable_item_groups()->Resize(kItemGroups * 2 * arm_count, 0);
  while (scores_.columns_size() < kFirstEventColumn) scores_.add_columns();
  if (scores_.period_length() == 0) scores_.set_period_length(kMinute);
  for (int row = 0; row < scores_.units_size(); ++row) rows_[scores_.units(row)] = row;
}

void Scoreboard::AddShowing(const stored::Assignment& reader, std::span<const ItemKey> items,
                            Micros time) {
  const auto impressions = static_cast<int>(items.size());
  for (const ItemKey item : items) AddToGroup(reader.arm(), kImpressions, item);
  scores_.mutable_impressions()->at(static_cast<int>(reader.arm())) += impressions;
  AddToPeriod(reader.arm(), kImpressions, impressions, time);
  const int row = RowOf(reader);
  if (row < 0) return;
  Add(row, kImpressions, impressions);
  // From 1, since 0 is never.
  const auto minute = static_cast<uint32_t>(std::max<Micros>(time, 0) / kMinute + 1);
  uint32_t& last = scores_.mutable_last_minutes()->at(row);
  if (last != 0 && minute > last + Activity::kSessionGap / kMinute) Add(row, kReturnVisits, 1);
  last = std::max(last, minute);
}

void Scoreboard::AddClick(const stored::Assignment& reader, ItemKey item, Micros shown_time) {
  AddToGroup(reader.arm(), kClicks, item);
  ++scores_.mutable_clicks()->at(static_cast<int>(reader.arm()));
  AddToPeriod(reader.arm(), kClicks, 1, shown_time);
  Add(RowOf(reader), kClicks, 1);
}

void Scoreboard::AddOutcome(const stored::Assignment& reader, const std::string& type,
                            double amount) {
  const auto& types = scores_.event_types();
  const auto place = static_cast<int>(std::find(types.begin(), types.end(), type) - types.begin());
  if (place == types.size()) {
    scores_.add_event_types(type);
    scores_.add_columns();
  }
  Add(RowOf(reader), kFirstEventColumn + place, amount);
}

int Scoreboard::RowOf(const stored::Assignment& reader) {
  if (scores_.units_size() > max_readers_) FollowFewer();
  if (!IsFollowed(reader.unit())) return -1;
  const auto [entry, is_new] = rows_.try_emplace(reader.unit(), scores_.units_size());
  if (is_new) {
    scores_.add_units(reader.unit());
    *scores_.mutable_arms() += static_cast<char>(reader.arm());
    scores_.add_last_minutes(0);
  }
  return entry->second;
}

void Scoreboard::Add(int row, int column, double amount) {
  if (row < 0) return;
  auto& values = *scores_.mutable_columns(column)->mutable_values();
  if (row >= values.size()) values.Resize(row + 1, 0);
  values[row] = static_cast<float>(std::clamp(values[row] + amount, -1e30, 1e30));
}

void Scoreboard::AddToPeriod(uint32_t arm, Column column, int count, Micros time) {
  auto& periods = *scores_.mutable_periods();
  const int width = 2 * scores_.clicks_size();
  while (time / scores_.period_length() >= kMaxPeriods) {
    scores_.set_period_length(2 * scores_.period_length());
    for (int i = width; i < periods.size(); ++i)
      periods[i / width / 2 * width + i % width] += std::exchange(periods[i], 0);
  }
  periods.Resize(kMaxPeriods * width, 0);
  const auto period = static_cast<int>(std::max<Micros>(time, 0) / scores_.period_length());
  periods[period * width + 2 * static_cast<int>(arm) + column] += count;
}

void Scoreboard::AddToGroup(uint32_t arm, Column column, ItemKey item) {
  const size_t group = item % kItemGroups;
  ++scores_.mutable_item_groups()
        ->mutable_data()[2 * (group * scores_.clicks_size() + arm) + column];
}

void Scoreboard::Unlink(uint64_t unit) {
  const auto row = rows_.extract(unit);
  if (!row) return;
  const uint64_t other = Random(row.mapped(), scores_.units_size()).Next() << scores_.halvings();
  scores_.set_units(row.mapped(), other);
  rows_[other] = row.mapped();
}

void Scoreboard::FollowFewer() {
  scores_.set_halvings(scores_.halvings() + 1);
  const auto keep_followed = [&](auto& values) {
    int kept = 0;
    for (int row = 0; row < std::ssize(values); ++row) {
      if (IsFollowed(scores_.units(row))) values[kept++] = values[row];
    }
    values.erase(values.begin() + kept, values.end());
    Pace();
  };
  for (auto& column : *scores_.mutable_columns()) keep_followed(*column.mutable_values());
  keep_followed(*scores_.mutable_arms());
  keep_followed(*scores_.mutable_last_minutes());
  keep_followed(*scores_.mutable_units());
  rows_.clear();
  for (int row = 0; row < scores_.units_size(); ++row) rows_[scores_.units(row)] = row;
}

}  // namespace lede
