#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "catalog/reader_rows.h"

namespace lede {

// Who a visit belongs to: the user, else the session, else nobody.
struct ReaderId {
  bool is_nobody() const { return user_id.empty() && session_id.empty(); }

  absl::string_view user_id;
  absl::string_view session_id;
};

// The profiles and activity of users and sessions. Any thread may call the getters while one other
// thread makes all the other calls.
//
// Changes are numbered, and a reader passes over those that it already reflects. So a checkpoint
// may save each reader at any moment after the point that it replays from.
class ReaderTable {
 public:
  static constexpr Micros kSessionActivityLife = kDay;
  static constexpr Micros kUserActivityLife = 90 * kDay;
  // Of readers who have been shown items but have done nothing.
  static constexpr size_t kMaxOnlookers = 1'000'000;

  ReaderTable();

  // Leaves an empty message for a reader that it does not know.
  void GetProfile(ReaderId reader, stored::Reader& profile) const;
  // Returns false, and leaves `activity` alone, if there is none.
  bool GetActivity(ReaderId reader, Activity& activity) const;
  // Fetches these readers from memory side by side, which is faster than in turn.
  void Prefetch(std::span<const ReaderId> readers) const;
  v1::User GetUser(absl::string_view user_id) const;
  // The profile with the history.
  stored::Reader Export(ReaderId reader) const;

  absl::Status Upsert(const v1::User& update);
  // Gives a user what was exported of another reader.
  void Absorb(absl::string_view user_id, const stored::Reader& from, Micros now);
  void Delete(ReaderId reader);
  // For showings, which are saved only along with a later change.
  void ChangeActivity(ReaderId reader, Micros now, absl::FunctionRef<void(Activity&)> change);
  // For what a reader does. `change` returns whether it changed the profile.
  void ChangeReader(ReaderId reader, Micros now,
                    absl::FunctionRef<bool(Activity&, stored::Reader&)> change);

  // Drops idle readers' activity, going over a share of them in step with the time passed.
  void Sweep(Micros now);

  // Visits upserted users in an order that depends only on their ids, until told false: from the
  // start if `id` is empty, or else from after it.
  void VisitUsersAfter(absl::string_view id,
                       absl::FunctionRef<bool(absl::string_view)> visit) const;

  size_t user_count() const { return user_count_; }
  size_t activity_count() const { return activity_count_; }

  // For checkpoints. A key names a reader, and starts with 'u' or 's'.
  uint64_t step() const { return step_; }
  void set_step(uint64_t step) { step_ = step; }
  // The readers changed or dropped since each was last passed to Save.
  std::vector<std::string> TakeUnsaved() { return std::exchange(unsaved_, {}); }
  // A serialized stored::Reader, or nothing if the reader is gone.
  std::optional<std::string> Save(absl::string_view key);
  void Restore(absl::string_view key, stored::Reader stored);

 private:
  struct Place;

  Place PlaceOf(ReaderId reader) const;
  Place PlaceOf(absl::string_view key) const;
  const ReaderRow* BeginChange(const Place& place);
  template <typename Change>
  void Recount(const ReaderRow& row, const Change& change);
  void MarkUnsaved(const Place& place, const ReaderRow& row);
  void SweepNextShard(Micros now, bool drops_onlookers);

  std::unique_ptr<ReaderShard[]> shards_;
  uint64_t step_ = 0;
  std::vector<std::string> unsaved_;
  size_t user_count_ = 0;
  size_t activity_count_ = 0;
  size_t onlooker_count_ = 0;
  stored::Reader profile_;
  stored::Reader unpacked_;
  Micros last_sweep_step_ = 0;
  size_t next_shard_ = 0;
};

}  // namespace lede
