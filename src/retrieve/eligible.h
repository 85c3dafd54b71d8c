#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "lede/v1/recommender.pb.h"
#include "retrieve/roster.h"

namespace lede {

// What one reader may not be shown, beside what their request says.
struct Restrictions {
  std::span<const ItemKey> excluded;
  std::span<const Tag> muted;
  std::span<const Tag> blocked;
  // Restricted items are shown only if their producer is this user, or one of these, which are
  // sorted.
  absl::string_view user_id;
  std::span<const Tag> follows;
};

// The one place that decides what a request may be shown. The rows it selects are its candidates,
// numbered from 0 in row order. Reusable; the roster must outlive each use.
class Eligible {
 public:
  // Applies times, the request's pools, filter, candidates and exclusions, and the restrictions: to
  // the occupied rows in `among`, in time that does not grow with the roster, or without it to all.
  void Select(const Roster& roster, const v1::RecommendRequest& request, Micros now,
              const Restrictions& restrictions, std::optional<std::span<const uint32_t>> among);

  size_t size() const { return starts_.back(); }
  // The selected rows of each tile.
  std::span<const RowMask> masks() const { return masks_; }
  // In order, tiles that include all with a selected row.
  std::span<const uint32_t> tiles() const { return tiles_; }

  // Whether each candidate's number is its row.
  bool has_no_gaps() const { return gapless_ == size(); }
  uint32_t RowAt(size_t candidate) const;
  // These two return kNoRow for what is not a candidate.
  uint32_t CandidateAt(uint32_t row) const;
  uint32_t CandidateOf(ItemKey item) const;

  // Calls visit(candidate, row), in order, for those among rows_of(tile).
  void Visit(const auto& rows_of, const auto& visit) const {
    for (size_t i = 0; i < tiles_.size(); ++i) {
      const RowMask all = masks_[tiles_[i]];
      const RowMask wanted = all == 0 ? 0 : all & rows_of(*roster_->tiles[tiles_[i]]);
      uint32_t next = starts_[i];
      for (RowMask rows = wanted; rows != 0; rows &= rows - 1, ++next) {
        const int row = std::countr_zero(rows);
        if (wanted != all) {
          next = starts_[i] +
                 (all == ~RowMask{0} ? row : std::popcount(all & ((RowMask{1} << row) - 1)));
        }
        visit(next, static_cast<uint32_t>(tiles_[i] * kTileRows + row));
      }
    }
  }
  void Visit(const auto& visit) const {
    Visit([](const RosterTile& /*tile*/) { return ~RowMask{0}; }, visit);
  }

 private:
  void Start(Micros now, std::optional<std::span<const uint32_t>> among);
  // Keeps the rows that rows_of(tile, its selected rows) returns.
  void Narrow(const auto& rows_of);
  void KeepOnly(const google::protobuf::RepeatedPtrField<std::string>& ids);
  void Exclude(ItemKey item);
  void Restrict(const Restrictions& restrictions);

  const Roster* roster_ = nullptr;
  std::vector<RowMask> masks_;
  std::vector<uint32_t> tiles_;
  // For each of those tiles, the number of its first candidate; then the total.
  std::vector<uint32_t> starts_ = {0};
  // For each of those tiles, by its number, its place among them.
  std::vector<uint32_t> places_;
  std::vector<RowMask> kept_;
  std::vector<Tag> pools_;
  // How many rows are selected before the first that is not.
  size_t gapless_ = 0;
};

}  // namespace lede
