#include "catalog/reader_table.h"

#include <algorithm>

#include "base/checks.h"
#include "base/pace.h"
#include "base/prefetch.h"
#include "base/status.h"
#include "catalog/upsert.h"
#include "catalog/user_profile.h"

namespace lede {
namespace {

// As many again follow these, for sessions.
constexpr size_t kUserShards = 512;
constexpr size_t kShards = 2 * kUserShards;

void Parse(const ReaderRow& row, stored::Reader& profile) {
  profile.ParseFromArray(row.profile().data(), static_cast<int>(row.profile().size()));
}

void PrefetchActivity(const ReaderRow& row) {
  if (row.header().activity) Prefetch<Activity>({row.header().activity.get(), 1});
}

Activity& Touch(const ReaderRow& row, Micros now) {
  std::unique_ptr<Activity>& activity = row.header().activity;
  if (!activity) activity = std::make_unique<Activity>();
  activity->last_time = now;
  return *activity;
}

}  // namespace

struct ReaderTable::Place {
  bool is_user;
  absl::string_view id;
  ReaderShard& shard;
};

ReaderTable::ReaderTable() : shards_(std::make_unique<ReaderShard[]>(kShards)) {}

ReaderTable::Place ReaderTable::PlaceOf(ReaderId reader) const {
  const bool is_user = !reader.user_id.empty();
  const absl::string_view id = is_user ? reader.user_id : reader.session_id;
  return {is_user, id, shards_[StableHash(id) % kUserShards + (is_user ? 0 : kUserShards)]};
}

ReaderTable::Place ReaderTable::PlaceOf(absl::string_view key) const {
  return PlaceOf(key[0] == 'u' ? ReaderId{.user_id = key.substr(1)}
                               : ReaderId{.session_id = key.substr(1)});
}

void ReaderTable::GetProfile(ReaderId reader, stored::Reader& profile) const {
  if (reader.is_nobody()) return profile.Clear();
  const Place place = PlaceOf(reader);
  const std::lock_guard lock(place.shard.mutex);
  place.shard.rows.prefetch(place.id);  // Both parts of its entry at once.
  const ReaderRow* row = place.shard.Find(place.id);
  if (!row) return profile.Clear();
  // A request wants it next, and can score its items in the time that it takes to come.
  PrefetchActivity(*row);
  Parse(*row, profile);
}

bool ReaderTable::GetActivity(ReaderId reader, Activity& activity) const {
  if (reader.is_nobody()) return false;
  const Place place = PlaceOf(reader);
  const std::lock_guard lock(place.shard.mutex);
  const ReaderRow* row = place.shard.Find(place.id);
  if (!row || !row->header().activity) return false;
  activity = *row->header().activity;
  return true;
}

void ReaderTable::Prefetch(std::span<const ReaderId> readers) const {
  thread_local std::vector<Place> places;
  places.clear();
  for (const ReaderId reader : readers) {
    if (!reader.is_nobody()) places.push_back(PlaceOf(reader));
  }
  // Each pass fetches what the next one reads.
  const auto pass = [](const auto& fetch) {
    for (const Place& place : places) {
      const std::lock_guard lock(place.shard.mutex);
      fetch(place.shard, place.id);
    }
  };
  for (const Place& place : places) __builtin_prefetch(&place.shard);
  pass([](ReaderShard& shard, absl::string_view id) { shard.rows.prefetch(id); });
  pass([](ReaderShard& shard, absl::string_view id) { shard.rows.count(ReaderShard::Glance{id}); });
  pass([](ReaderShard& shard, absl::string_view id) {
    if (const ReaderRow* row = shard.Find(id)) PrefetchActivity(*row);
  });
  pass([](ReaderShard& shard, absl::string_view id) {
    const ReaderRow* row = shard.Find(id);
    if (row && row->header().activity) __builtin_prefetch(row->header().activity->read().data());
  });
}

v1::User ReaderTable::GetUser(absl::string_view user_id) const {
  stored::Reader profile;
  GetProfile({.user_id = user_id}, profile);
  v1::User user = UserOf(profile);
  user.set_id(std::string(user_id));
  return user;
}

stored::Reader ReaderTable::Export(ReaderId reader) const {
  stored::Reader whole;
  GetProfile(reader, whole);
  if (Activity activity; GetActivity(reader, activity)) activity.Save(*whole.mutable_history());
  return whole;
}

// With the shard's mutex held. Returns null if the reader already reflects this change.
const ReaderRow* ReaderTable::BeginChange(const Place& place) {
  const ReaderRow& row = place.shard.FindOrAdd(place.id);
  if (row.header().step >= ++step_) return nullptr;
  row.header().step = step_;
  return &row;
}

template <typename Change>
void ReaderTable::Recount(const ReaderRow& row, const Change& change) {
  const auto count = [&](size_t one) {
    const Activity* activity = row.header().activity.get();
    if (row.header().is_listed) user_count_ += one;
    if (activity) activity_count_ += one;
    if (activity && !activity->has_acted) onlooker_count_ += one;
  };
  count(-1);
  change();
  count(1);
}

void ReaderTable::MarkUnsaved(const Place& place, const ReaderRow& row) {
  if (std::exchange(row.header().is_unsaved, true)) return;
  unsaved_.push_back(absl::StrCat(place.is_user ? "u" : "s", place.id));
}

absl::Status ReaderTable::Upsert(const v1::User& update) {
  v1::User user = GetUser(update.id());
  MergeUpsert(update, user);
  const Place place = PlaceOf(ReaderId{.user_id = update.id()});
  const std::lock_guard lock(place.shard.mutex);
  const ReaderRow* row = BeginChange(place);
  if (!row) return absl::OkStatus();
  if (const absl::Status whole = CheckWholeUser(user); !whole.ok()) {
    return Invalid("with those that it keeps, ", whole.message());
  }
  Parse(*row, profile_);
  SetUser(std::move(user), profile_);
  Recount(*row, [&] { row->SetProfile(profile_); });
  MarkUnsaved(place, *row);
  return absl::OkStatus();
}

void ReaderTable::Absorb(absl::string_view user_id, const stored::Reader& from, Micros now) {
  ChangeReader({.user_id = user_id}, now, [&](Activity& activity, stored::Reader& profile) {
    activity.Absorb(Activity(from.history()));
    AbsorbProfile(from, profile);
    return true;
  });
}

void ReaderTable::Delete(ReaderId reader) {
  const Place place = PlaceOf(reader);
  const std::lock_guard lock(place.shard.mutex);
  const ReaderRow* row = BeginChange(place);
  if (!row) return;
  Recount(*row, [&] {
    row->header().activity.reset();
    row->header().is_listed = false;
  });
  MarkUnsaved(place, *row);
  place.shard.rows.erase(place.id);
}

void ReaderTable::ChangeActivity(ReaderId reader, Micros now,
                                 absl::FunctionRef<void(Activity&)> change) {
  if (reader.is_nobody()) return;
  const Place place = PlaceOf(reader);
  const std::lock_guard lock(place.shard.mutex);
  if (const ReaderRow* row = BeginChange(place)) Recount(*row, [&] { change(Touch(*row, now)); });
}

void ReaderTable::ChangeReader(ReaderId reader, Micros now,
                               absl::FunctionRef<bool(Activity&, stored::Reader&)> change) {
  if (reader.is_nobody()) return;
  const Place place = PlaceOf(reader);
  const std::lock_guard lock(place.shard.mutex);
  const ReaderRow* row = BeginChange(place);
  if (!row) return;
  Parse(*row, profile_);
  Recount(*row, [&] {
    Activity& activity = Touch(*row, now);
    activity.has_acted = true;
    if (change(activity, profile_)) row->SetProfile(profile_);
  });
  MarkUnsaved(place, *row);
}

void ReaderTable::Sweep(Micros now) {
  constexpr Micros kMostShardsAtOnce = 64;
  const Micros step = now / (kHour / Micros{kShards});
  const Micros due = std::clamp<Micros>(step - last_sweep_step_, 0, kMostShardsAtOnce);
  last_sweep_step_ = step;
  for (Micros i = 0; i < due || onlooker_count_ > kMaxOnlookers; ++i) {
    SweepNextShard(now, onlooker_count_ > kMaxOnlookers);
  }
}

void ReaderTable::SweepNextShard(Micros now, bool drops_onlookers) {
  next_shard_ = (next_shard_ + 1) % kShards;
  ReaderShard& shard = shards_[next_shard_];
  const bool is_user = next_shard_ < kUserShards;
  const Micros life = is_user ? kUserActivityLife : kSessionActivityLife;
  for (auto next = shard.rows.begin(); next != shard.rows.end(); Pace()) {
    const auto row = next++;
    std::unique_ptr<Activity>& activity = row->header().activity;
    if (!activity) continue;
    const bool is_onlooker = !activity->has_acted;
    if (now - activity->last_time <= life && !(is_onlooker && drops_onlookers)) continue;
    const std::lock_guard lock(shard.mutex);
    Recount(*row, [&] { activity.reset(); });
    if (!is_onlooker) MarkUnsaved({is_user, row->id(), shard}, *row);
    if (!row->header().is_listed) shard.rows.erase(row);
  }
}

void ReaderTable::VisitUsersAfter(absl::string_view id,
                                  absl::FunctionRef<bool(absl::string_view)> visit) const {
  const ReaderShard* shard = id.empty() ? shards_.get() : &PlaceOf(ReaderId{.user_id = id}).shard;
  for (; shard < &shards_[kUserShards]; ++shard, id = {}) {
    std::vector<absl::string_view> ids;
    for (const ReaderRow& row : shard->rows) {
      if (row.header().is_listed && row.id() > id) ids.push_back(row.id());
    }
    std::sort(ids.begin(), ids.end());
    if (!std::all_of(ids.begin(), ids.end(), visit)) return;
  }
}

std::optional<std::string> ReaderTable::Save(absl::string_view key) {
  const Place place = PlaceOf(key);
  const ReaderRow* row = place.shard.Find(place.id);
  if (!row) return std::nullopt;
  ReaderRow::Header& header = row->header();
  header.is_unsaved = false;
  unpacked_.set_step(header.step);
  if (header.activity && header.activity->has_acted) {
    header.activity->Save(*unpacked_.mutable_history());
  } else {
    unpacked_.clear_history();
    if (!header.is_listed) return std::nullopt;
  }
  // Serialized messages merge when they are joined.
  std::string bytes;
  bytes.reserve(row->profile().size() + unpacked_.ByteSizeLong());
  bytes.assign(row->profile().data(), row->profile().size());
  unpacked_.AppendToString(&bytes);
  return bytes;
}

void ReaderTable::Restore(absl::string_view key, stored::Reader stored) {
  const Place place = PlaceOf(key);
  const ReaderRow& row = place.shard.FindOrAdd(place.id);
  Recount(row, [&] {
    row.header().step = stored.step();
    if (stored.has_history()) row.header().activity = std::make_unique<Activity>(stored.history());
    stored.clear_step();
    stored.clear_history();
    row.SetProfile(stored);
  });
}

}  // namespace lede
