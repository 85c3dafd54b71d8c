#pragma once

#include <cmath>
#include <span>
#include <vector>

namespace lede {

// The vector at a length of 1; empty if it has none, or is not of that width.
inline std::vector<float> DirectionOf(std::span<const float> vector, size_t width) {
  double squares = 0;
  for (const double value : vector) squares += value * value;
  if (vector.size() != width || squares == 0) return {};
  const double scale = 1 / std::sqrt(squares);
  std::vector<float> direction(width);
  for (size_t i = 0; i < width; ++i) direction[i] = static_cast<float>(scale * vector[i]);
  return direction;
}

}  // namespace lede
