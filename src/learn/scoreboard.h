#pragma once

#include <span>

#include "absl/container/flat_hash_map.h"
#include "base/hash.h"
#include "base/micros.h"
#include "lede/stored/checkpoint.pb.h"

namespace lede {

// Counts one trial's outcomes: exactly for each arm, and for each of a bounded, random share of its
// readers. One thread at a time.
class Scoreboard {
 public:
  // The types of events follow.
  enum Column : uint8_t { kImpressions, kClicks, kReturnVisits, kFirstEventColumn };

  static constexpr int kMaxReaders = 500'000;

  // Keeps the counts in `scores`, which must outlive it.
  Scoreboard(stored::Scoreboard& scores, int arm_count, int max_readers = kMaxReaders);

  // Times are since the trial began.
  void AddShowing(const stored::Assignment& reader, std::span<const ItemKey> items, Micros time);
  void AddClick(const stored::Assignment& reader, ItemKey item, Micros shown_time);
  void AddOutcome(const stored::Assignment& reader, const std::string& type, double amount);

  // Keeps the reader's counts, but not whose they were.
  void Unlink(uint64_t unit);

 private:
  // -1 for a reader who is not followed.
  int RowOf(const stored::Assignment& reader);
  void Add(int row, int column, double amount);
  void AddToPeriod(uint32_t arm, Column column, int count, Micros time);
  void AddToGroup(uint32_t arm, Column column, ItemKey item);
  bool IsFollowed(uint64_t unit) const { return unit % (uint64_t{1} << scores_.halvings()) == 0; }
  void FollowFewer();

  stored::Scoreboard& scores_;
  int max_readers_;
  absl::flat_hash_map<uint64_t, int> rows_;
};

}  // namespace lede
