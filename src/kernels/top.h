#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/simd.h"

namespace lede {

// Puts the indexes with the highest key_of(index) first. Those with equal keys keep their order.
void SortByKey(std::span<uint32_t> indexes, const auto& key_of) {
  if (indexes.size() > kTileRows) {
    std::ranges::stable_sort(indexes, std::greater(), key_of);
    return;
  }
  thread_local TileColumn<float> keys;
  thread_local TileColumn<uint32_t> places;
  thread_local TileColumn<uint32_t> before;
  for (size_t i = 0; i < indexes.size(); ++i) keys.rows[i] = key_of(before.rows[i] = indexes[i]);
  Rank(keys, indexes.size(), places);
  for (size_t i = 0; i < indexes.size(); ++i) indexes[places.rows[i]] = before.rows[i];
}

// Fills `top` with the indexes of the `count` highest scores, or of all if there are fewer.
// Highest first; of equal scores, the lower index.
void SelectTop(std::span<const float> scores, size_t count, std::vector<uint32_t>& top);

}  // namespace lede
