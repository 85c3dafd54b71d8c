#pragma once

#include <cstdint>
#include <string>

#include "base/micros.h"
#include "journal/group.h"
#include "lede/store.h"
#include "lede/stored/checkpoint.pb.h"

namespace lede {

struct Retention {
  Micros max_age = 0;
  int64_t max_bytes = 0;
};

// The ordered log of all that has happened, in a store's journal table. One thread at a time.
class Journal {
 public:
  // `index` and `next_group` are those of the last checkpoint.
  Journal(Store& store, stored::JournalIndex index, uint64_t next_group);

  // Visits the records that follow the checkpoint. Call it once, before anything else.
  absl::Status Replay(const PageVisitor& visit);

  // Adds the group's pages to a batch, which must be written before another group is staged.
  void Stage(const Group& group, Store::Batch& batch);

  // Returns whether there is a record at a position that is not discarded, and if so reads it.
  absl::StatusOr<bool> Read(Position position, stored::Record& record);

  // Visits pages from the one that holds `from`, or else the oldest, for as long as `goes_on` says.
  absl::Status Scan(Position from, const PageVisitor& visit, const std::function<bool()>& goes_on);
  // No record from that time on is before this.
  Position StartOf(Micros time) const;

  // Notes that a checkpoint covers all groups so far, and gives up the oldest of them as
  // `retention` demands. Returns the index to store with that checkpoint.
  const stored::JournalIndex& Cut(Micros now, Retention retention);

  // Frees the space of what Cut gave up. Call it once that checkpoint is durable.
  absl::Status FreeSpace();

  bool IsDiscarded(Position position) const { return GroupOf(position) < index_.first_group(); }
  uint64_t next_group() const { return next_group_; }
  int64_t bytes_since_cut() const { return bytes_since_cut_; }
  int64_t retained_bytes() const { return indexed_bytes_ + bytes_since_cut_; }

 private:
  Store& store_;
  stored::JournalIndex index_;
  uint64_t next_group_;
  int64_t indexed_bytes_ = 0;
  int64_t bytes_since_cut_ = 0;
  std::string page_;
};

}  // namespace lede
