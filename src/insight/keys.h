#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"

// Maps whose keys are hashes, and ways to go through them that are the same in every process.
namespace lede::insight {

struct AsItIs {
  size_t operator()(uint64_t key) const { return key; }
};

template <typename Value>
using KeyMap = absl::flat_hash_map<uint64_t, Value, AsItIs>;

template <typename Map>
std::vector<uint64_t> SortedKeys(const Map& map) {
  std::vector<uint64_t> keys;
  keys.reserve(map.size());
  for (const auto& entry : map) keys.push_back(entry.first);
  std::ranges::sort(keys);
  return keys;
}

// The keys of the `count` values whose `measure` is least, in no order.
template <typename Map, typename Measure>
std::vector<uint64_t> LeastKeys(const Map& map, size_t count, const Measure& measure) {
  std::vector<std::pair<decltype(measure(map.begin()->second)), uint64_t>> ranked;
  ranked.reserve(map.size());
  for (const auto& [key, value] : map) ranked.emplace_back(measure(value), key);
  count = std::min(count, ranked.size());
  std::ranges::nth_element(ranked, ranked.begin() + static_cast<ptrdiff_t>(count));
  std::vector<uint64_t> keys(count);
  for (size_t i = 0; i < count; ++i) keys[i] = ranked[i].second;
  return keys;
}

// Keeps the `count` highest of pairs of a measure and a key, the highest first.
inline void KeepHighest(std::vector<std::pair<double, uint64_t>>& ranked, size_t count) {
  count = std::min(count, ranked.size());
  std::ranges::partial_sort(ranked, ranked.begin() + static_cast<ptrdiff_t>(count),
                            std::greater<>());
  ranked.resize(count);
}

}  // namespace lede::insight
