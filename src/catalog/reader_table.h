#pragma once

#include <string>

#include "absl/status/status.h"
#include "base/hash.h"
#include "base/micros.h"
#include "catalog/packed_table.h"
#include "lede/stored/checkpoint.pb.h"

namespace lede {

// Who a visit belongs to: the user, else the session, else nobody.
struct ReaderId {
  absl::string_view user_id;
  absl::string_view session_id;
};

// Users' profiles, and the histories of users and sessions. Any thread may call the getters while
// one other thread makes all the other calls.
//
// Applying a run of changes a second time leaves the same result. So a checkpoint may save each
// reader at any moment after the point that it replays from.
class ReaderTable {
 public:
  static constexpr int kHistoryLength = 50;
  static constexpr Micros kSessionHistoryLife = kDay;
  static constexpr Micros kUserHistoryLife = 90 * kDay;

  // Each leaves an empty message for a reader that it does not know.
  void GetProfile(absl::string_view user_id, stored::Profile& profile) const;
  void GetHistory(ReaderId reader, stored::History& history) const;
  v1::User GetUser(absl::string_view user_id) const;

  absl::Status Upsert(const v1::User& update);
  void Delete(absl::string_view user_id);
  void AddToHistory(ReaderId reader, ItemKey item, Micros now);

  // Drops idle readers' histories, going over a share of them in step with the time passed.
  void Sweep(Micros now);

  PackedTable& profiles() { return profiles_; }
  const PackedTable& profiles() const { return profiles_; }
  PackedTable& histories() { return histories_; }
  const PackedTable& histories() const { return histories_; }

 private:
  PackedTable profiles_;
  PackedTable histories_;
  stored::History history_;
  Micros last_sweep_step_ = 0;
  size_t next_shard_ = 0;
};

}  // namespace lede
