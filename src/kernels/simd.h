#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

// The loops over all candidates. Each runs at the best SIMD level that the CPU has.
namespace lede {

// Items are scored, selected and copied in tiles of this many rows: one bit of a word each.
inline constexpr size_t kTileRows = 64;

// One value for each row of a tile.
template <typename T>
struct alignas(64) TileColumn {
  T rows[kTileRows] = {};
};

// A weight's mean and variance in one word, which halves the memory that scoring reads. The word,
// read as a float, is the mean to within 0.1%. Its low bits are the variance to within 4%.
inline constexpr int kVarianceShift = 19;
inline uint32_t PackWeight(float mean, float variance) {
  constexpr uint32_t kLowBits = (1U << (32 - kVarianceShift)) - 1;
  const uint32_t low =
      (std::bit_cast<uint32_t>(variance) + (1U << (kVarianceShift - 1))) >> kVarianceShift;
  return (std::bit_cast<uint32_t>(mean) & ~kLowBits) | low;
}

// For each row: mean = base_mean + sum over d of features[d] * mean of weights[d], and likewise
// variance with the features squared. `mean` and `variance` take kTileRows floats.
void ScoreTile(const TileColumn<float>& base_mean, const TileColumn<float>& base_variance,
               const TileColumn<uint32_t>* weights, const float* features, size_t feature_count,
               float* mean, float* variance);

// scores[i] = mean[i] + sqrt(variance[i]) * (shift + scale * (noise_a[i] + noise_b[i]))
void AddDeviations(const float* mean, const float* variance, const float* noise_a,
                   const float* noise_b, float shift, float scale, size_t size, float* scores);

// Writes, in ascending order, indexes that include those of the `count` highest scores and few
// others. Returns how many. `indexes` has room for `size`.
size_t Shortlist(const float* scores, size_t size, size_t count, uint32_t* indexes);

}  // namespace lede
