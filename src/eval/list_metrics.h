#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "lede/v1/prediction.pb.h"

namespace lede {

// The list that one reader got, and what they really took.
struct JudgedList {
  std::vector<uint32_t> items;      // Best first.
  std::span<const uint32_t> taken;  // Sorted. Not empty, and all were among the candidates.
  size_t candidate_count = 0;
};

struct ListedItem {
  double takers = 0;
  std::vector<uint32_t> tags;  // Sorted.
  bool was_candidate = false;
};

// Takes at least one list, each of up to `length` numbers of `items`.
v1::ListMetrics MeasureLists(std::span<const JudgedList> lists, size_t length,
                             std::span<const ListedItem> items);

}  // namespace lede
