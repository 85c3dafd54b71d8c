#pragma once

#include <span>
#include <vector>

#include "train/vector_math.h"

namespace lede {

// Vectors for vector_math.h: padded with zeros, and each on cache lines of its own.
class VectorTable {
 public:
  VectorTable() = default;
  VectorTable(size_t rows, size_t columns)
      : lines_per_row_((columns + kVectorPadding - 1) / kVectorPadding),
        lines_(rows * lines_per_row_) {}

  bool empty() const { return lines_.empty(); }
  size_t width() const { return lines_per_row_ * kVectorPadding; }

  float* operator[](size_t row) { return reinterpret_cast<float*>(&lines_[row * lines_per_row_]); }
  const float* operator[](size_t row) const {
    return reinterpret_cast<const float*>(&lines_[row * lines_per_row_]);
  }

 private:
  struct alignas(64) Line {
    float values[kVectorPadding] = {};
  };

  size_t lines_per_row_ = 0;
  std::vector<Line> lines_;
};

inline float Dot(const float* vector, const float* other, size_t width) {
  float dot = 0;
  DotEach({&vector, 1}, other, width, &dot);
  return dot;
}

// sum += weight * vector
inline void AddScaled(const float* vector, float weight, size_t width, float* sum) {
  AddWeighted({&vector, 1}, &weight, width, sum);
}

}  // namespace lede
