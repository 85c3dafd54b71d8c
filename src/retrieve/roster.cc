#include "retrieve/roster.h"

#include <algorithm>

#include "catalog/activity.h"

namespace lede {
namespace {

// An expired item keeps its row this long, for requests whose times come a little out of order.
constexpr Micros kGrace = kMinute;

constexpr size_t kNewestListed = 256;

uint32_t TeaserBytes(const v1::Item& item) {
  constexpr size_t kOverhead = 200;
  size_t of_variant = 0;
  for (const v1::Variant& variant : item.variants())
    of_variant = std::max(of_variant, variant.ByteSizeLong());
  return kOverhead + item.id().size() + item.title().size() + item.url().size() +
         item.payload().size() + of_variant;
}

Traits TraitsOf(const v1::Item& item) {
  Traits traits;
  VisitTopicPath(item.topics().empty() ? "" : absl::string_view(item.topics(0)), [&](Tag tag) {
    traits.topic = tag;
    if (traits.section == 0) traits.section = traits.topic;
  });
  if (!item.source().empty()) traits.source = SourceTag(item.source());
  return traits;
}

}  // namespace

RowMask RosterTile::LiveAmong(RowMask rows, Micros time) const {
  rows &= occupied;
  if (time >= all_live_from && time < all_live_until) return rows;
  RowMask live = 0;
  for (; rows != 0; rows &= rows - 1) {
    const int row = std::countr_zero(rows);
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

uint32_t RosterEditor::Update(const ItemPtr& item, Micros now) {
  const v1::Item& fields = item->fields();
  const Micros from = fields.has_publish_time() ? ToMicros(fields.publish_time()) : -kForever;
  Micros until = fields.has_expire_time() ? ToMicros(fields.expire_time()) : kForever;
  if (item->birth_time() != 0) until = std::min(until, item->birth_time() + rules_.max_age);
  if (item->stored.deleted() || !IsInPools(*item) || until < now - kGrace) return kNoRow;
  const uint32_t* known = rows_.Find(item->key);
  const uint32_t row = known ? *known : TakeFreeRow();
  if (!known) rows_.Edit(item->key) = row;
  Fill(row, item, from, until);
  TrimNewest(now);
  return row;
}

std::vector<ItemKey> RosterEditor::Expired(Micros now) const {
  std::vector<ItemKey> expired;
  for (const auto& tile : tiles_) {
    if (tile->all_live_until >= now - kGrace) continue;
    for (size_t row = 0; row < kTileRows; ++row) {
      if (tile->items[row] && tile->live_until[row] < now - kGrace) {
        expired.push_back(tile->items[row]->key);
      }
    }
  }
  return expired;
}

Roster RosterEditor::Share(Micros now) {
  RefillNewest(now);
  Roster roster{.rows = rows_, .newest = newest_.Share()};
  roster.tiles.reserve(tiles_.size());
  for (auto& tile : tiles_) roster.tiles.push_back(tile.Share());
  return roster;
}

// The lowest, so that tiles stay full.
uint32_t RosterEditor::TakeFreeRow() {
  if (!free_rows_.empty()) return free_rows_.extract(free_rows_.begin()).value();
  const auto row = static_cast<uint32_t>(rows_.size());
  if (row == tiles_.size() * kTileRows) tiles_.emplace_back();
  return row;
}

uint32_t RosterEditor::Remove(ItemKey key) {
  const uint32_t* known = rows_.Find(key);
  if (!known) return kNoRow;
  const uint32_t row = *known;
  rows_.Erase(key);
  Fill(row, nullptr, 0, 0);
  free_rows_.insert(row);
  return row;
}

void RosterEditor::NoteArrival(uint32_t row, const Item* item) {
  std::vector<Arrival>& newest = newest_.Edit();
  const RosterTile& tile = TileOf(row);
  if (tile.items[row % kTileRows])
    std::erase_if(newest, [row](const Arrival& other) { return other.row == row; });
  if (!item) return;
  const Micros birth = item->birth_time();
  // One that is older than all those listed may also be older than some that are not.
  if (!newest.empty() && birth < newest.back().birth && newest.size() + 1 < rows_.size()) return;
  newest.insert(std::ranges::lower_bound(newest, birth, std::greater(), &Arrival::birth),
                {birth, row});
}

void RosterEditor::TrimNewest(Micros now) {
  const size_t arrived = ArrivedBy(now, *newest_).size();
  if (arrived > kNewestListed) newest_.Edit().resize(newest_->size() - arrived + kNewestListed);
}

void RosterEditor::RefillNewest(Micros now) {
  if (ArrivedBy(now, *newest_).size() >= kNewestListed / 2 || newest_->size() == rows_.size())
    return;
  std::vector<Arrival> all;
  for (uint32_t row = 0; row < row_count(); ++row) {
    if (TileOf(row).items[row % kTileRows])
      all.push_back({TileOf(row).births[row % kTileRows], row});
  }
  std::ranges::stable_sort(all, std::greater(), &Arrival::birth);
  newest_.Edit() = std::move(all);
  TrimNewest(now);
  newest_.Edit().shrink_to_fit();
}

void RosterEditor::Fill(uint32_t row, ItemPtr item, Micros live_from, Micros live_until) {
  NoteArrival(row, item.get());
  RosterTile& tile = tiles_[row / kTileRows].Edit();
  row %= kTileRows;
  const RowMask bit = RowMask{1} << row;
  if (tile.items[row]) {
    VisitTags(tile.items[row]->fields(), [&](Tag tag) {
      if ((tile.rows_by_tag[tag] &= ~bit) == 0) tile.rows_by_tag.erase(tag);
    });
  }
  tile.occupied = item ? tile.occupied | bit : tile.occupied & ~bit;
  tile.restricted = item && item->is_restricted() ? tile.restricted | bit : tile.restricted & ~bit;
  tile.has_variants &= ~bit;
  if (item) {
    const v1::Item& fields = item->fields();
    VisitTags(fields, [&](Tag tag) { tile.rows_by_tag[tag] |= bit; });
    if (!fields.variants().empty()) tile.has_variants |= bit;
    tile.traits[row] = TraitsOf(fields);
    tile.keys[row] = item->key;
    tile.births[row] = item->birth_time();
    tile.producers[row] = ProducerTag(fields.producer_id());
    tile.numbers[row] = item->number();
    tile.teaser_bytes[row] = TeaserBytes(fields);
    tile.themes.rows[row] = ThemeOf(fields);
    tile.categories.rows[row] = CategoryOf(fields);
  }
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
