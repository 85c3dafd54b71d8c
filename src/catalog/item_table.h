#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/statusor.h"
#include "catalog/item.h"

namespace lede {

// Every item ever written; a deleted one stays as a tombstone. One thread at a time.
class ItemTable {
 public:
  // Each returns the item's new version, or FAILED_PRECONDITION for a stale write, or
  // INVALID_ARGUMENT if the merged item would break a limit.
  absl::StatusOr<ItemPtr> Upsert(const v1::Item& update, Micros now);
  absl::StatusOr<ItemPtr> Delete(const std::string& id, std::optional<Micros> update_time,
                                 Micros now);

  // Dates the items that were written before there was a clock.
  void StartClock(Micros now);

  // Null for an item never written.
  const Item* Find(ItemKey key) const;
  const Item& AtNumber(ItemNumber number) const { return *by_number_.at(number); }

  // Visits the items after `id` that are not deleted, in order of id, until told false.
  void VisitAfter(absl::string_view id, const std::function<bool(const ItemPtr&)>& visit) const;

  // Not counting deleted ones.
  size_t size() const { return by_id_.size(); }

  // The items changed since the last call, and their way back in from a checkpoint.
  std::vector<ItemPtr> TakeUnsaved();
  void Restore(stored::Item stored);

 private:
  absl::StatusOr<stored::Item> BeginWrite(const std::string& id, std::optional<Micros> update_time,
                                          bool deletes, Micros now) const;
  ItemPtr Put(stored::Item stored);
  ItemPtr Change(stored::Item stored);

  absl::flat_hash_map<ItemKey, ItemPtr> by_key_;
  absl::btree_map<std::string, ItemPtr> by_id_;
  std::vector<const Item*> by_number_;
  absl::flat_hash_set<ItemKey> unsaved_;
};

}  // namespace lede
