#include "retrieve/eligible.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace lede {
namespace {

RowMask BitOf(uint32_t row) { return RowMask{1} << row % kTileRows; }

RowMask WithAny(std::span<const Tag> tags, const RosterTile& tile) {
  RowMask rows = 0;
  for (const Tag tag : tags) rows |= tile.RowsWith(tag);
  return rows;
}

// A binary search without the branches that std::binary_search would mispredict.
bool Holds(std::span<const Tag> sorted, Tag tag) {
  const Tag* first = sorted.data();
  for (size_t size = sorted.size(); size > 1; size -= size / 2)
    first += (first[size / 2] <= tag) * (size / 2);
  return !sorted.empty() && *first == tag;
}

}  // namespace

void Eligible::Narrow(const auto& rows_of) {
  for (const uint32_t tile : tiles_) {
    if (masks_[tile] != 0) masks_[tile] &= rows_of(*roster_->tiles[tile], masks_[tile]);
  }
}

void Eligible::Select(const Roster& roster, const v1::RecommendRequest& request, Micros now,
                      const Restrictions& restrictions,
                      std::optional<std::span<const uint32_t>> among) {
  roster_ = &roster;
  Start(now, among);
  if (!request.candidate_ids().empty()) KeepOnly(request.candidate_ids());
  if (!request.pools().empty()) {
    pools_.clear();
    for (const std::string& pool : request.pools()) pools_.push_back(PoolTag(pool));
    Narrow([&](const RosterTile& tile, RowMask /*rows*/) { return WithAny(pools_, tile); });
  }
  for (const auto& [name, value] : request.filter()) {
    const Tag tag = AttributeTag(name, value);
    Narrow([&](const RosterTile& tile, RowMask /*rows*/) { return WithAny({&tag, 1}, tile); });
  }
  for (const std::string& id : request.exclude_ids()) Exclude(KeyOfItem(id));
  if (!request.context_item_id().empty()) Exclude(KeyOfItem(request.context_item_id()));
  Restrict(restrictions);

  starts_.resize(tiles_.size() + 1);
  gapless_ = 0;
  for (size_t i = 0; i < tiles_.size(); ++i) {
    const RowMask rows = masks_[tiles_[i]];
    starts_[i + 1] = starts_[i] + (rows == ~RowMask{0} ? kTileRows : std::popcount(rows));
    if (gapless_ == tiles_[i] * kTileRows) gapless_ += std::countr_one(rows);
  }
}

void Eligible::Start(Micros now, std::optional<std::span<const uint32_t>> among) {
  for (const uint32_t tile : tiles_) masks_[tile] = 0;
  masks_.resize(roster_->tiles.size());
  places_.resize(masks_.size());
  if (among) {
    tiles_.clear();
    for (const uint32_t row : *among) {
      if (masks_[row / kTileRows] == 0) tiles_.push_back(row / kTileRows);
      masks_[row / kTileRows] |= BitOf(row);
    }
    std::ranges::sort(tiles_);
  } else {
    tiles_.resize(masks_.size());
    std::iota(tiles_.begin(), tiles_.end(), 0);
  }
  for (uint32_t i = 0; i < tiles_.size(); ++i) {
    const uint32_t tile = tiles_[i];
    places_[tile] = i;
    masks_[tile] = roster_->tiles[tile]->LiveAmong(among ? masks_[tile] : ~RowMask{0}, now);
  }
}

void Eligible::Restrict(const Restrictions& restrictions) {
  for (const ItemKey item : restrictions.excluded) Exclude(item);
  Narrow([&](const RosterTile& tile, RowMask rows) {
    rows &= ~WithAny(restrictions.muted, tile) & ~WithAny(restrictions.blocked, tile);
    if ((rows & tile.restricted) == 0 || restrictions.user_id.empty())
      return rows & ~tile.restricted;
    const Tag own = ProducerTag(restrictions.user_id);
    for (RowMask left = rows & tile.restricted; left != 0; left &= left - 1) {
      const Tag producer = tile.producers[std::countr_zero(left)];
      if (producer != own && !Holds(restrictions.follows, producer)) {
        rows &= ~BitOf(std::countr_zero(left));
      }
    }
    return rows;
  });
}

uint32_t Eligible::RowAt(size_t candidate) const {
  if (candidate < gapless_) return candidate;
  // Where tiles are nearly full, it is in one of two.
  size_t place = candidate / kTileRows;
  place += starts_[place + 1] <= candidate;
  if (starts_[place + 1] <= candidate)
    place = std::ranges::upper_bound(starts_, candidate) - starts_.begin() - 1;
  RowMask rows = masks_[tiles_[place]];
  if (starts_[place + 1] - starts_[place] > kTileRows / 2) {
    // There are fewer gaps to step over than rows.
    int row = static_cast<int>(candidate - starts_[place]);
    for (RowMask gaps = ~rows; std::countr_zero(gaps) <= row; gaps &= gaps - 1) ++row;
    return tiles_[place] * kTileRows + row;
  }
  for (size_t skipped = starts_[place]; skipped < candidate; ++skipped) rows &= rows - 1;
  return tiles_[place] * kTileRows + std::countr_zero(rows);
}

uint32_t Eligible::CandidateAt(uint32_t row) const {
  const size_t tile = row / kTileRows;
  if (tile >= masks_.size() || (masks_[tile] & BitOf(row)) == 0) return kNoRow;
  return starts_[places_[tile]] + std::popcount(masks_[tile] & (BitOf(row) - 1));
}

uint32_t Eligible::CandidateOf(ItemKey item) const {
  const uint32_t* row = roster_->rows.Find(item);
  return row ? CandidateAt(*row) : kNoRow;
}

void Eligible::KeepOnly(const google::protobuf::RepeatedPtrField<std::string>& ids) {
  kept_.assign(tiles_.size(), 0);
  for (const std::string& id : ids) {
    const uint32_t* row = roster_->rows.Find(KeyOfItem(id));
    if (row && masks_[*row / kTileRows] != 0) kept_[places_[*row / kTileRows]] |= BitOf(*row);
  }
  for (size_t i = 0; i < tiles_.size(); ++i) masks_[tiles_[i]] &= kept_[i];
}

void Eligible::Exclude(ItemKey item) {
  if (const uint32_t* row = roster_->rows.Find(item)) masks_[*row / kTileRows] &= ~BitOf(*row);
}

}  // namespace lede
