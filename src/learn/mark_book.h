#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/micros.h"
#include "lede/store.h"
#include "lede/stored/journal.pb.h"

namespace lede {

// Remembers what has been counted. The marks are on disk, so memory does not grow with traffic,
// and they are written in the same batch as the events that they stand for. One thread at a time.
class MarkBook {
 public:
  // How long, at least, an event without a decision is remembered after it arrives.
  static constexpr Micros kHorizon = 30 * kDay;

  // Marks under one key. Valid until they are staged.
  class Entry {
   public:
    // The largest value counted under this code, if it has been counted.
    std::optional<double> Find(uint64_t code) const;
    void Set(uint64_t code, double value);
    // Returns whether this page view is the first that was noted.
    bool NotePageView(uint64_t page_view);

   private:
    friend class MarkBook;
    stored::Marks marks_;
    bool changed_ = false;
  };

  explicit MarkBook(Store& store) : store_(store) {}

  // `key` starts with the decision's position, and is forgotten along with the decision.
  absl::StatusOr<Entry*> OfDecision(std::string key);
  absl::StatusOr<Entry*> OfIdentity(absl::string_view identity, Micros now);

  // Moves the changes so far into a batch, which must be written before the next call.
  void Stage(Store::Batch& batch);

  // Frees the space of identities that are past the horizon.
  absl::Status FreeSpace(Micros now);

 private:
  absl::StatusOr<Entry*> Open(Store::Table table, std::string key, absl::string_view older_key);

  Store& store_;
  std::map<std::pair<Store::Table, std::string>, Entry> open_;
  std::string bytes_;
};

}  // namespace lede
