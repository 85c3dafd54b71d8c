#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

// The loops over all candidates. Each runs at the best SIMD level that the CPU has.
namespace lede {

// Items are scored, selected and copied in tiles of this many rows: one bit of a word each.
inline constexpr size_t kTileRows = 64;

// One value for each row of a tile.
template <typename T>
struct alignas(64) TileColumn {
  T rows[kTileRows] = {};
};

// Two weights in one word, each to within 0.4%, which halves the memory that scoring reads. The
// word read as a float is the first, and its low half is the top half of the second.
inline uint32_t PackPair(float first, float second) {
  const uint32_t low = (std::bit_cast<uint32_t>(second) + 0x8000) >> 16;
  // Some CPUs are slow on denormal numbers.
  const auto high = std::bit_cast<uint32_t>(std::abs(first) < 1e-12F ? 1e-12F : first);
  return ((high - low + 0x8000) & 0xffff0000) | low;
}

inline std::array<float, 2> UnpackPair(uint32_t pair) {
  return {std::bit_cast<float>(pair), std::bit_cast<float>(pair << 16)};
}

// Writes one row of `pairs`, which it makes as wide as `weights` need.
inline void PackRow(std::span<const float> weights, size_t row,
                    std::vector<TileColumn<uint32_t>>& pairs) {
  pairs.resize((weights.size() + 1) / 2);
  for (size_t i = 0; i < weights.size(); i += 2) {
    pairs[i / 2].rows[row] = PackPair(weights[i], i + 1 < weights.size() ? weights[i + 1] : 0);
  }
}

// For each row: sum = base + the dot product of its packed weights with `features`, of which there
// are two for each pair. `sums` takes kTileRows floats.
void DotTile(const TileColumn<float>& base, std::span<const TileColumn<uint32_t>> pairs,
             const float* features, float* sums);

// For each row whose label is that of a bonus, adds the bonus to `values`.
struct LabelBonus {
  uint32_t label;
  float bonus;
};
void AddByLabel(const TileColumn<uint32_t>& labels, const LabelBonus* bonuses, size_t count,
                float* values);

// log2(1 + amount), to within 0.09, for an amount from 0 up.
inline float Doublings(float amount) {
  return static_cast<float>(std::bit_cast<int>(1 + amount) - std::bit_cast<int>(1.0F)) / (1 << 23);
}

// value += weight * Doublings(amount)
void AddDoublings(const float* amounts, float weight, size_t size, float* values);

struct LogOdds {
  float* mean;
  float* variance;
  float* base_variance;
};
// With w = 1 + reach * (worth - 1): mean = ln(w * sigmoid(mean)), and each variance gains
// min(reach^2 * doubt / w^2, 1).
void WeighChances(const float* worths, const float* doubts, float reach, size_t size,
                  const LogOdds& beliefs);

// Writes, one after another, the rows of each tile that its mask selects. `kept` has room for all
// the rows, and may be where they are.
void KeepRows(const float* const* tiles, const uint64_t* masks, size_t tile_count, float* kept);

// product = matrix * vector, for a matrix that is stored column by column.
void MultiplyMatrix(const float* matrix, const float* vector, size_t rows, size_t columns,
                    float* product);

// Adds scale * vector * vector' to the lower triangle of a square matrix that is stored column by
// column, and to some entries above it.
void AddOuterProduct(const float* vector, size_t size, float scale, float* matrix);

// The noise for entry i is a[i] + b[i].
struct Noise {
  const float* a;
  const float* b;
};

// score = mean + sqrt(variance) * (shift + scale * noise). Here and below, roots are within 0.2%.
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
// others. Returns how many. `indexes` has room for `size` + kTileRows.
size_t Shortlist(const float* scores, size_t size, size_t count, uint32_t* indexes);

// Writes the place, highest first, of each of the first `size` keys. Of equal keys, the earlier
// comes first. Counting has no branches to mispredict, and so beats sorting on a short list.
void Rank(const TileColumn<float>& keys, size_t size, TileColumn<uint32_t>& places);

}  // namespace lede
