#pragma once

#include <array>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "base/copy_on_write.h"
#include "base/item_map.h"
#include "catalog/item.h"
#include "kernels/simd.h"

namespace lede {

// Rows of a tile, a bit each.
using RowMask = uint64_t;

// Tags name the sets of items that a request can ask for.
uint64_t PoolTag(absl::string_view pool);
uint64_t AttributeTag(absl::string_view name, absl::string_view value);

struct RosterTile {
  // The rows that may be shown at that time.
  RowMask LiveAt(Micros time) const;

  RowMask occupied = 0;
  // Between these times every occupied row is live.
  Micros all_live_from = -kForever;
  Micros all_live_until = kForever;
  absl::flat_hash_map<uint64_t, RowMask> rows_by_tag;
  std::array<ItemPtr, kTileRows> items;
  // Copies of what is often wanted of many items, which spare a visit to each.
  std::array<ItemKey, kTileRows> keys = {};
  std::array<Micros, kTileRows> births = {};
  std::array<Micros, kTileRows> live_from = {};
  std::array<Micros, kTileRows> live_until = {};
  TileColumn<uint32_t> themes;
};

using RowIndex = ItemMap<uint32_t>;

// The items that one module shows now or will show, each in a numbered row. Immutable.
struct Roster {
  const Item& ItemAt(uint32_t row) const { return *tiles[row / kTileRows]->items[row % kTileRows]; }

  std::vector<std::shared_ptr<const RosterTile>> tiles;
  std::shared_ptr<const RowIndex> rows;
};

struct RosterRules {
  bool operator==(const RosterRules&) const = default;

  std::vector<std::string> pools;  // With none, all items.
  Micros max_age = kForever;
};

// Keeps a module's roster in step with the catalog. One thread at a time.
class RosterEditor {
 public:
  explicit RosterEditor(RosterRules rules = {}) : rules_(std::move(rules)) {}

  // Takes in a new version of an item. Returns whether it is now on the roster.
  bool Update(const ItemPtr& item, Micros now);

  // Removes the items whose time has passed, and returns them.
  std::vector<ItemKey> RetireExpired(Micros now);

  const RosterRules& rules() const { return rules_; }
  const RowIndex& rows() const { return *rows_; }
  bool IsLive(uint32_t row, Micros time) const {
    return tiles_[row / kTileRows]->LiveAt(time) >> row % kTileRows & 1;
  }
  const RosterTile& TileOf(uint32_t row) const { return *tiles_[row / kTileRows]; }
  Roster Share();

 private:
  bool IsInPools(const Item& item) const;
  uint32_t TakeFreeRow();
  void Remove(ItemKey key);
  // Puts an item, or with null nothing, in a row.
  void Fill(uint32_t row, ItemPtr item, Micros live_from, Micros live_until);

  RosterRules rules_;
  std::vector<CopyOnWrite<RosterTile>> tiles_;
  CopyOnWrite<RowIndex> rows_;
  std::set<uint32_t> free_rows_;
};

}  // namespace lede
