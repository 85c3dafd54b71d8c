#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "base/copy_on_write.h"
#include "base/item_map.h"
#include "base/shared_map.h"
#include "catalog/item.h"
#include "catalog/tags.h"
#include "kernels/simd.h"

namespace lede {

// Rows of a tile, a bit each.
using RowMask = uint64_t;

inline constexpr uint32_t kNoRow = UINT32_MAX;

// An item's first topic, the section that heads it, and its source; 0 for none.
struct Traits {
  Tag topic = 0;
  Tag section = 0;
  Tag source = 0;
};

struct RosterTile {
  // Those of the rows that may be shown at that time.
  RowMask LiveAmong(RowMask rows, Micros time) const;
  RowMask RowsWith(Tag tag) const {
    const auto tagged = rows_by_tag.find(tag);
    return tagged == rows_by_tag.end() ? 0 : tagged->second;
  }

  RowMask occupied = 0;
  // Only for their producers' connections.
  RowMask restricted = 0;
  RowMask has_variants = 0;
  // Between these times every occupied row is live.
  Micros all_live_from = -kForever;
  Micros all_live_until = kForever;
  absl::flat_hash_map<Tag, RowMask> rows_by_tag;
  std::array<ItemPtr, kTileRows> items;
  // Copies of what is often wanted of many items, which spare a visit to each.
  std::array<ItemKey, kTileRows> keys = {};
  std::array<Micros, kTileRows> births = {};
  std::array<Micros, kTileRows> live_from = {};
  std::array<Micros, kTileRows> live_until = {};
  std::array<Tag, kTileRows> producers = {};
  std::array<ItemNumber, kTileRows> numbers = {};
  // What each adds to a reply.
  std::array<uint32_t, kTileRows> teaser_bytes = {};
  std::array<Traits, kTileRows> traits = {};
  TileColumn<uint32_t> themes;
  TileColumn<uint32_t> categories;
};

using RowIndex = SharedMap<ItemMap<uint32_t>>;

struct Arrival {
  Micros birth;
  uint32_t row;
};

// Of arrivals that are newest first.
inline std::span<const Arrival> ArrivedBy(Micros time, std::span<const Arrival> arrivals) {
  return {std::ranges::lower_bound(arrivals, time, std::greater(), &Arrival::birth),
          arrivals.end()};
}

// The items that one module shows now or will show, each in a numbered row. Immutable.
struct Roster {
  const Item& ItemAt(uint32_t row) const { return *tiles[row / kTileRows]->items[row % kTileRows]; }
  ItemNumber NumberAt(uint32_t row) const {
    return tiles[row / kTileRows]->numbers[row % kTileRows];
  }
  size_t row_count() const { return tiles.size() * kTileRows; }
  std::span<const Arrival> NewestAt(Micros now) const { return ArrivedBy(now, *newest); }

  std::vector<std::shared_ptr<const RosterTile>> tiles;
  RowIndex rows;
  // All that are embargoed and over a hundred others, newest first.
  std::shared_ptr<const std::vector<Arrival>> newest;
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

  // Takes in a new version of an item. Returns its row, or kNoRow if it does not belong.
  uint32_t Update(const ItemPtr& item, Micros now);
  // Returns the row that it had, or kNoRow.
  uint32_t Remove(ItemKey key);

  // The items whose time has passed.
  std::vector<ItemKey> Expired(Micros now) const;

  const RosterRules& rules() const { return rules_; }
  const RowIndex& rows() const { return rows_; }
  size_t row_count() const { return tiles_.size() * kTileRows; }
  bool IsLive(uint32_t row, Micros time) const {
    return tiles_[row / kTileRows]->LiveAmong(RowMask{1} << row % kTileRows, time) != 0;
  }
  const RosterTile& TileOf(uint32_t row) const { return *tiles_[row / kTileRows]; }
  Roster Share(Micros now);

 private:
  bool IsInPools(const Item& item) const;
  uint32_t TakeFreeRow();
  void NoteArrival(uint32_t row, const Item* item);
  void TrimNewest(Micros now);
  void RefillNewest(Micros now);
  // Puts an item, or with null nothing, in a row.
  void Fill(uint32_t row, ItemPtr item, Micros live_from, Micros live_until);

  RosterRules rules_;
  std::vector<CopyOnWrite<RosterTile>> tiles_;
  RowIndex rows_;
  CopyOnWrite<std::vector<Arrival>> newest_;
  std::set<uint32_t> free_rows_;
};

}  // namespace lede
