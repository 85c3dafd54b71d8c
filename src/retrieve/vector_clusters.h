#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"

namespace lede {

// A row scores its bias, plus the dot product of its weights with a query.
struct ScoredRow {
  uint32_t row;
  float score;
};

struct VectorSource {
  size_t rows;
  // Writes a row's bias and then its weights, or returns false if it has none. Any thread may call.
  std::function<bool(uint32_t row, float* vector)> read;
};

// Many rows' vectors, grouped by Faiss so that the highest scores are found without reading most.
// Immutable.
class VectorClusters {
 public:
  // Takes seconds for a million rows.
  static std::shared_ptr<const VectorClusters> Build(const VectorSource& source, size_t width);
  virtual ~VectorClusters() = default;

  // Appends about the best `count` rows that are wanted. The query has a length of about 1, and
  // counts as zero if it is of another width. The work is in proportion to `effort`.
  virtual void Search(std::span<const float> query, size_t count, size_t effort,
                      absl::FunctionRef<bool(uint32_t)> is_wanted,
                      std::vector<ScoredRow>& found) const = 0;
};

}  // namespace lede
