#include "catalog/reader_table.h"

#include <algorithm>

#include "base/checks.h"
#include "base/pace.h"
#include "base/status.h"
#include "catalog/upsert.h"

namespace lede {
namespace {

constexpr absl::string_view kUserPrefix = "u";
constexpr absl::string_view kSessionPrefix = "s";

// Empty for nobody.
std::string HistoryKey(ReaderId reader) {
  if (!reader.user_id.empty()) return absl::StrCat(kUserPrefix, reader.user_id);
  if (!reader.session_id.empty()) return absl::StrCat(kSessionPrefix, reader.session_id);
  return {};
}

}  // namespace

void ReaderTable::GetProfile(absl::string_view user_id, stored::Profile& profile) const {
  profiles_.Get(user_id, profile);
}

void ReaderTable::GetHistory(ReaderId reader, stored::History& history) const {
  histories_.Get(HistoryKey(reader), history);
}

v1::User ReaderTable::GetUser(absl::string_view user_id) const {
  stored::Profile profile;
  GetProfile(user_id, profile);
  v1::User user;
  user.set_id(std::string(user_id));
  user.mutable_factors()->Swap(profile.mutable_factors());
  user.mutable_attributes()->swap(*profile.mutable_attributes());
  return user;
}

absl::Status ReaderTable::Upsert(const v1::User& update) {
  v1::User user = GetUser(update.id());
  MergeUpsert(update, user);
  LEDE_RETURN_IF_ERROR(
      CheckCount("with those that it keeps, attributes", user.attributes().size(), kMaxAttributes));
  stored::Profile profile;
  profile.mutable_factors()->Swap(user.mutable_factors());
  profile.mutable_attributes()->swap(*user.mutable_attributes());
  profiles_.Put(update.id(), profile);
  return absl::OkStatus();
}

void ReaderTable::Delete(absl::string_view user_id) {
  profiles_.Erase(user_id);
  histories_.Erase(HistoryKey({.user_id = user_id}));
}

void ReaderTable::AddToHistory(ReaderId reader, ItemKey item, Micros now) {
  const std::string key = HistoryKey(reader);
  if (key.empty()) return;
  histories_.Get(key, history_);
  auto& items = *history_.mutable_items();
  if (std::find(items.begin(), items.end(), item) == items.end()) {
    items.Truncate(std::min(items.size(), kHistoryLength - 1));
    items.Add(item);
  }
  const auto place = std::find(items.begin(), items.end(), item);
  std::rotate(items.begin(), place, place + 1);
  history_.set_last_time(now);
  histories_.Put(key, history_);
}

void ReaderTable::Sweep(Micros now) {
  constexpr Micros kShards = PackedTable::kShards;
  constexpr Micros kMostShardsAtOnce = 64;
  const Micros step = now / (kHour / kShards);
  const Micros due = std::clamp<Micros>(step - last_sweep_step_, 0, kMostShardsAtOnce);
  last_sweep_step_ = step;
  for (Micros i = 0; i < due; ++i) {
    next_shard_ = (next_shard_ + 1) % PackedTable::kShards;
    for (const std::string& key : histories_.KeysOfShard(next_shard_)) {
      histories_.Get(key, history_);
      const Micros life = key[0] == kUserPrefix[0] ? kUserHistoryLife : kSessionHistoryLife;
      if (now - history_.last_time() > life) histories_.Erase(key);
      Pace();
    }
  }
}

}  // namespace lede
