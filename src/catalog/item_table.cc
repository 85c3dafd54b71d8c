#include "catalog/item_table.h"

#include <algorithm>

#include "base/checks.h"
#include "base/status.h"
#include "catalog/upsert.h"
#include "google/protobuf/util/time_util.h"

namespace lede {

absl::StatusOr<stored::Item> ItemTable::BeginWrite(const std::string& id,
                                                   std::optional<Micros> update_time, bool deletes,
                                                   Micros now) const {
  stored::Item next;
  next.set_number(by_key_.size());
  if (const Item* last = Find(KeyOfItem(id))) {
    next.set_number(last->number());
    if (last->fields().id() != id) {
      return Invalid("id hashes to the same key as ", Quote(last->fields().id()), ": change it");
    }
    const Micros last_time = last->stored.update_time();
    const bool revives = last->stored.deleted() && !deletes;
    if (update_time && (*update_time < last_time || (*update_time == last_time && revives))) {
      return absl::FailedPreconditionError(absl::StrCat(
          "update_time is stale: the item was ", last->stored.deleted() ? "deleted" : "written",
          " at ", google::protobuf::util::TimeUtil::ToString(ToTimestamp(last_time)),
          ", and only a later write replaces that"));
    }
    if (!last->stored.deleted() && !deletes) next = last->stored;
    update_time = update_time.value_or(std::max(now, last_time));
  }
  if (!next.has_fields()) next.set_first_write_time(now);
  next.mutable_fields()->set_id(id);
  next.set_update_time(update_time.value_or(now));
  next.set_deleted(deletes);
  return next;
}

absl::StatusOr<ItemPtr> ItemTable::Upsert(const v1::Item& update, Micros now) {
  std::optional<Micros> update_time;
  if (update.has_update_time()) update_time = ToMicros(update.update_time());
  LEDE_ASSIGN_OR_RETURN(stored::Item next, BeginWrite(update.id(), update_time, false, now));
  MergeUpsert(update, *next.mutable_fields());
  *next.mutable_fields()->mutable_update_time() = ToTimestamp(next.update_time());
  if (const absl::Status merged = CheckWholeItem(next.fields()); !merged.ok()) {
    return Invalid("with the fields that it keeps, ", merged.message());
  }
  return Change(std::move(next));
}

absl::StatusOr<ItemPtr> ItemTable::Delete(const std::string& id, std::optional<Micros> update_time,
                                          Micros now) {
  LEDE_ASSIGN_OR_RETURN(stored::Item next, BeginWrite(id, update_time, true, now));
  return Change(std::move(next));
}

void ItemTable::StartClock(Micros now) {
  std::vector<stored::Item> undated;
  for (const auto& [id, item] : by_id_) {
    if (item->stored.first_write_time() == 0) undated.push_back(item->stored);
  }
  for (stored::Item& item : undated) {
    item.set_first_write_time(now);
    Change(std::move(item));
  }
}

const Item* ItemTable::Find(ItemKey key) const {
  const auto found = by_key_.find(key);
  return found == by_key_.end() ? nullptr : found->second.get();
}

void ItemTable::VisitAfter(absl::string_view id,
                           const std::function<bool(const ItemPtr&)>& visit) const {
  auto entry = by_id_.upper_bound(id);
  while (entry != by_id_.end() && visit(entry->second)) ++entry;
}

std::vector<ItemPtr> ItemTable::TakeUnsaved() {
  std::vector<ItemPtr> items;
  for (const ItemKey key : std::exchange(unsaved_, {})) items.push_back(by_key_.at(key));
  return items;
}

void ItemTable::Restore(stored::Item stored) { Put(std::move(stored)); }

ItemPtr ItemTable::Put(stored::Item stored) {
  const ItemKey key = KeyOfItem(stored.fields().id());
  ItemPtr item = std::make_shared<const Item>(Item{key, std::move(stored)});
  by_key_[key] = item;
  if (item->number() >= by_number_.size()) by_number_.resize(item->number() + 1);
  by_number_[item->number()] = item.get();
  if (item->stored.deleted()) {
    by_id_.erase(item->fields().id());
  } else {
    by_id_[item->fields().id()] = item;
  }
  return item;
}

ItemPtr ItemTable::Change(stored::Item stored) {
  ItemPtr item = Put(std::move(stored));
  unsaved_.insert(item->key);
  return item;
}

}  // namespace lede
