#include "retrieve/roster.h"

#include <algorithm>

#include "catalog/activity.h"

namespace lede {
namespace {

// An expired item keeps its row this long, for requests whose times come a little out of order.
constexpr Micros kGrace = kMinute;

template <typename Visit>
void VisitTags(const Item& item, const Visit& visit) {
  for (const std::string& pool : item.fields().pools()) visit(PoolTag(pool));
  for (const auto& [name, value] : item.fields().attributes()) visit(AttributeTag(name, value));
}

}  // namespace

uint64_t PoolTag(absl::string_view pool) { return StableHash(pool); }

uint64_t AttributeTag(absl::string_view name, absl::string_view value) {
  return StableHash(value, StableHash(name));
}

RowMask RosterTile::LiveAt(Micros time) const {
  if (time >= all_live_from && time < all_live_until) return occupied;
  RowMask live = 0;
  for (size_t row = 0; row < kTileRows; ++row) {
    live |= static_cast<RowMask>((time >= live_from[row]) & (time < live_until[row])) << row;
  }
  return live;
}

bool RosterEditor::IsInPools(const Item& item) const {
  const auto& pools = item.fields().pools();
  return rules_.pools.empty() ||
         std::find_first_of(pools.begin(), pools.end(), rules_.pools.begin(), rules_.pools.end()) !=
             pools.end();
}

bool RosterEditor::Update(const ItemPtr& item, Micros now) {
  const v1::Item& fields = item->fields();
  const Micros from = fields.has_publish_time() ? ToMicros(fields.publish_time()) : -kForever;
  Micros until = fields.has_expire_time() ? ToMicros(fields.expire_time()) : kForever;
  if (item->birth_time() != 0) until = std::min(until, item->birth_time() + rules_.max_age);
  if (item->stored.deleted() || !IsInPools(*item) || until < now - kGrace) {
    Remove(item->key);
    return false;
  }
  if (!rows_->contains(item->key)) rows_.Edit().emplace(item->key, TakeFreeRow());
  Fill(rows_->at(item->key), item, from, until);
  return true;
}

std::vector<ItemKey> RosterEditor::RetireExpired(Micros now) {
  std::vector<ItemKey> expired;
  for (const auto& tile : tiles_) {
    if (tile->all_live_until >= now - kGrace) continue;
    for (size_t row = 0; row < kTileRows; ++row) {
      if (tile->items[row] && tile->live_until[row] < now - kGrace) {
        expired.push_back(tile->items[row]->key);
      }
    }
  }
  for (const ItemKey key : expired) Remove(key);
  return expired;
}

Roster RosterEditor::Share() {
  Roster roster{.rows = rows_.Share()};
  roster.tiles.reserve(tiles_.size());
  for (auto& tile : tiles_) roster.tiles.push_back(tile.Share());
  return roster;
}

// The lowest, so that tiles stay full.
uint32_t RosterEditor::TakeFreeRow() {
  if (!free_rows_.empty()) return free_rows_.extract(free_rows_.begin()).value();
  const auto row = static_cast<uint32_t>(rows_->size());
  if (row == tiles_.size() * kTileRows) tiles_.emplace_back();
  return row;
}

void RosterEditor::Remove(ItemKey key) {
  if (!rows_->contains(key)) return;
  const uint32_t row = rows_.Edit().extract(key).mapped();
  Fill(row, nullptr, 0, 0);
  free_rows_.insert(row);
}

void RosterEditor::Fill(uint32_t row, ItemPtr item, Micros live_from, Micros live_until) {
  RosterTile& tile = tiles_[row / kTileRows].Edit();
  row %= kTileRows;
  const RowMask bit = RowMask{1} << row;
  if (tile.items[row]) {
    VisitTags(*tile.items[row], [&](uint64_t tag) {
      if ((tile.rows_by_tag[tag] &= ~bit) == 0) tile.rows_by_tag.erase(tag);
    });
  }
  if (item) VisitTags(*item, [&](uint64_t tag) { tile.rows_by_tag[tag] |= bit; });
  tile.occupied = item ? tile.occupied | bit : tile.occupied & ~bit;
  tile.themes.rows[row] = item ? ThemeOf(item->fields()) : kNoTheme;
  tile.keys[row] = item ? item->key : 0;
  tile.births[row] = item ? item->birth_time() : 0;
  tile.items[row] = std::move(item);
  tile.live_from[row] = live_from;
  tile.live_until[row] = live_until;

  tile.all_live_from = -kForever;
  tile.all_live_until = kForever;
  for (size_t other = 0; other < kTileRows; ++other) {
    if (!tile.items[other]) continue;
    tile.all_live_from = std::max(tile.all_live_from, tile.live_from[other]);
    tile.all_live_until = std::min(tile.all_live_until, tile.live_until[other]);
  }
}

}  // namespace lede
