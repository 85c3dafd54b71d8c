#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "lede/v1/recommender.pb.h"
#include "retrieve/roster.h"

namespace lede {

// The one place that decides what a request may be shown. The rows it selects are its candidates,
// numbered from 0 in row order. Reusable; the roster must outlive each use.
class Eligible {
 public:
  // Applies times, the request's pools, filter, candidates and exclusions, and `also_excluded`.
  void Select(const Roster& roster, const v1::RecommendRequest& request, Micros now,
              std::span<const ItemKey> also_excluded);

  size_t size() const { return starts_.back(); }
  // The selected rows of each tile.
  std::span<const RowMask> masks() const { return masks_; }

  // Whether each candidate's number is its row.
  bool has_no_gaps() const { return gapless_ == size(); }
  uint32_t RowAt(size_t candidate) const;
  const Item& ItemAt(size_t candidate) const { return roster_->ItemAt(RowAt(candidate)); }
  std::optional<size_t> CandidateOf(ItemKey item) const;

 private:
  std::optional<uint32_t> RowOf(ItemKey item) const;
  void KeepOnly(const google::protobuf::RepeatedPtrField<std::string>& ids);
  void Exclude(ItemKey item);

  const Roster* roster_ = nullptr;
  std::vector<RowMask> masks_;
  std::vector<RowMask> kept_;
  // The number of each tile's first candidate, then the total.
  std::vector<uint32_t> starts_ = {0};
  // How many rows are selected before the first that is not.
  size_t gapless_ = 0;
};

}  // namespace lede
