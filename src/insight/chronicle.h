#pragma once

#include <array>
#include <map>
#include <vector>

#include "insight/rows.h"
#include "insight/tally_book.h"

namespace lede::insight {

// Equal steps of time, up to now.
struct Window {
  struct Page {
    // A step may have two pages, or none.
    int step;
    const TallyBook* book;
  };

  Micros start;
  Micros step;
  int steps;
  // Oldest first.
  std::vector<Page> pages;
};

// Counts over the last 48 hours, in steps that are finer for recent times. Only the minute under
// way is written to as things happen, and it joins the rest when it is over.
class Chronicle {
 public:
  static constexpr Micros kSpan = 48 * kHour;

  explicit Chronicle(Row row) : row_(row) {}

  // Calls `write` with each book that covers the time: none, if it is long past.
  template <typename Write>
  void Record(Micros time, const Write& write) {
    const int64_t minute = time / kMinute;
    if (minute > minute_) TurnTo(minute);
    for (size_t tier = minute == minute_ ? kOpen : 0; tier <= kOpen; ++tier) {
      if (TallyBook* book = Edit(tier, time)) {
        write(*book);
        book->Trim();
      }
    }
  }
  void Tick(Micros now);

  // At least `period`, in the finest steps that reach back `reach`.
  Window Last(Micros period, Micros reach, Micros now) const;

  void Save(RowVisitor visit);
  absl::Status Restore(RowKey key, absl::string_view value);

 private:
  struct Tier {
    Micros step;
    // Beside the step under way.
    int64_t steps;
    std::map<int64_t, TallyBook> books;
    Changes changes;
  };
  // As if a tier, the minute under way.
  static constexpr size_t kOpen = 3;

  TallyBook* Edit(size_t tier, Micros time);
  bool Covers(const Tier& tier, int64_t step) const;
  void TurnTo(int64_t minute);

  Row row_;
  std::array<Tier, kOpen> tiers_{{{kMinute, 60}, {10 * kMinute, 36}, {kHour, kSpan / kHour}}};
  int64_t minute_ = 0;
  TallyBook open_;
  int64_t saved_minute_ = 0;
  bool is_open_unsaved_ = false;
};

}  // namespace lede::insight
