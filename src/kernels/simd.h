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

// For each row whose label is that of a bonus, adds the bonus to `values`.
struct LabelBonus {
  uint32_t label;
  float bonus;
};
void AddByLabel(const TileColumn<uint32_t>& labels, const LabelBonus* bonuses, size_t count,
                float* values);

// Writes, one after another, the rows of each tile that its mask selects. `kept` has room for all
// the rows, and may be where they are.
void KeepRows(const float* const* tiles, const uint64_t* masks, size_t tile_count, float* kept);

// product = matrix * vector, for a matrix that is stored column by column.
void MultiplyMatrix(const float* matrix, const float* vector, size_t rows, size_t columns,
                    float* product);

// The noise for entry i is a[i] + b[i].
struct Noise {
  const float* a;
  const float* b;
};

// score = mean + sqrt(variance) * (shift + scale * noise). Here and below, roots are within 0.1%.
void AddDeviations(const float* mean, const float* variance, Noise noise, float shift, float scale,
                   size_t size, float* scores);

// score = mean + sqrt(life_left) * (sqrt(variance) * (on_noise * noise + on_deviation * sqrt(gain))
//                                   + on_base_deviation * sqrt(base_variance))
// where gain is ln(1 + information_per_second * seconds_left * base_variance), to within 0.06.
struct Outlook {
  const float* mean;
  const float* variance;
  const float* base_variance;
  const float* seconds_left;
  const float* life_left;
};
struct Optimism {
  float information_per_second;
  float on_noise;
  float on_deviation;
  float on_base_deviation;
};
void AddOptimism(const Outlook& outlook, Noise noise, const Optimism& optimism, size_t size,
                 float* scores);

// Writes, in ascending order, indexes that include those of the `count` highest scores and few
// others. Returns how many. `indexes` has room for `size`.
size_t Shortlist(const float* scores, size_t size, size_t count, uint32_t* indexes);

}  // namespace lede
