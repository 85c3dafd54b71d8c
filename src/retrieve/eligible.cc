#include "retrieve/eligible.h"

#include <algorithm>
#include <bit>

namespace lede {
namespace {

RowMask BitOf(uint32_t row) { return RowMask{1} << row % kTileRows; }

RowMask Tagged(const RosterTile& tile, uint64_t tag) {
  const auto rows = tile.rows_by_tag.find(tag);
  return rows == tile.rows_by_tag.end() ? 0 : rows->second;
}

}  // namespace

void Eligible::Select(const Roster& roster, const v1::RecommendRequest& request, Micros now,
                      std::span<const ItemKey> also_excluded) {
  roster_ = &roster;
  const size_t tiles = roster.tiles.size();
  masks_.resize(tiles);
  for (size_t i = 0; i < tiles; ++i) masks_[i] = roster.tiles[i]->LiveAt(now);

  if (!request.candidate_ids().empty()) KeepOnly(request.candidate_ids());
  if (!request.pools().empty()) {
    kept_.assign(tiles, 0);
    for (const std::string& pool : request.pools()) {
      const uint64_t tag = PoolTag(pool);
      for (size_t i = 0; i < tiles; ++i) kept_[i] |= masks_[i] & Tagged(*roster.tiles[i], tag);
    }
    masks_.swap(kept_);
  }
  for (const auto& [name, value] : request.filter()) {
    const uint64_t tag = AttributeTag(name, value);
    for (size_t i = 0; i < tiles; ++i) masks_[i] &= Tagged(*roster.tiles[i], tag);
  }
  for (const std::string& id : request.exclude_ids()) Exclude(KeyOfItem(id));
  if (!request.context_item_id().empty()) Exclude(KeyOfItem(request.context_item_id()));
  for (const ItemKey item : also_excluded) Exclude(item);

  starts_.resize(tiles + 1);
  gapless_ = 0;
  for (size_t i = 0; i < tiles; ++i) {
    starts_[i + 1] = starts_[i] + (masks_[i] == ~RowMask{0} ? kTileRows : std::popcount(masks_[i]));
    if (gapless_ == i * kTileRows) gapless_ += std::countr_one(masks_[i]);
  }
}

uint32_t Eligible::RowAt(size_t candidate) const {
  if (candidate < gapless_) return candidate;
  const size_t tile =
      std::upper_bound(starts_.begin(), starts_.end(), candidate) - starts_.begin() - 1;
  RowMask rows = masks_[tile];
  for (size_t skipped = starts_[tile]; skipped < candidate; ++skipped) rows &= rows - 1;
  return tile * kTileRows + std::countr_zero(rows);
}

std::optional<size_t> Eligible::CandidateOf(ItemKey item) const {
  const std::optional<uint32_t> row = RowOf(item);
  if (!row) return std::nullopt;
  const size_t tile = *row / kTileRows;
  if ((masks_[tile] & BitOf(*row)) == 0) return std::nullopt;
  return starts_[tile] + std::popcount(masks_[tile] & (BitOf(*row) - 1));
}

std::optional<uint32_t> Eligible::RowOf(ItemKey item) const {
  const auto row = roster_->rows->find(item);
  if (row == roster_->rows->end()) return std::nullopt;
  return row->second;
}

void Eligible::KeepOnly(const google::protobuf::RepeatedPtrField<std::string>& ids) {
  kept_.assign(masks_.size(), 0);
  for (const std::string& id : ids) {
    if (const auto row = RowOf(KeyOfItem(id))) {
      kept_[*row / kTileRows] |= masks_[*row / kTileRows] & BitOf(*row);
    }
  }
  masks_.swap(kept_);
}

void Eligible::Exclude(ItemKey item) {
  if (const auto row = RowOf(item)) masks_[*row / kTileRows] &= ~BitOf(*row);
}

}  // namespace lede
