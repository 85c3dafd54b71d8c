#include "kernels/simd.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <span>

// Highway compiles this file once for each SIMD level.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/simd.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// After highway.h, which it needs.
#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace lede::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::CappedTag<float, 16>;
using Words = hn::RebindToUnsigned<Floats>;
using Float = hn::CappedTag<float, 1>;
using Vector = hn::Vec<Floats>;

void DotTile(const TileColumn<float>& base, std::span<const TileColumn<uint32_t>> pairs,
             const float* features, float* sums) {
  const Floats floats;
  const size_t lanes = hn::Lanes(floats);
  // Eight independent sums keep the multipliers busy.
  constexpr size_t kWays = 4;
  for (size_t row = 0; row < kTileRows; row += kWays * lanes) {
    Vector firsts[kWays];
    Vector seconds[kWays];
#pragma GCC unroll 4
    for (size_t way = 0; way < kWays; ++way) {
      firsts[way] = hn::Load(floats, base.rows + row + way * lanes);
      seconds[way] = hn::Zero(floats);
    }
    for (size_t pair = 0; pair < pairs.size(); ++pair) {
      const Vector first = hn::Set(floats, features[2 * pair]);
      const Vector second = hn::Set(floats, features[2 * pair + 1]);
#pragma GCC unroll 4
      for (size_t way = 0; way < kWays; ++way) {
        const auto words = hn::Load(Words(), pairs[pair].rows + row + way * lanes);
        firsts[way] = hn::MulAdd(hn::BitCast(floats, words), first, firsts[way]);
        seconds[way] =
            hn::MulAdd(hn::BitCast(floats, hn::ShiftLeft<16>(words)), second, seconds[way]);
      }
    }
#pragma GCC unroll 4
    for (size_t way = 0; way < kWays; ++way) {
      hn::StoreU(hn::Add(firsts[way], seconds[way]), floats, sums + row + way * lanes);
    }
  }
}

void AddByLabel(const TileColumn<uint32_t>& labels, const LabelBonus* bonuses, size_t count,
                float* values) {
  const Floats floats;
  const size_t lanes = hn::Lanes(floats);
  constexpr size_t kWays = 4;
  for (size_t row = 0; row < kTileRows; row += kWays * lanes) {
    Vector added[kWays] = {hn::Zero(floats), hn::Zero(floats), hn::Zero(floats), hn::Zero(floats)};
    for (const auto [label, bonus] : std::span(bonuses, count)) {
#pragma GCC unroll 4
      for (size_t way = 0; way < kWays; ++way) {
        const auto own = hn::Load(Words(), labels.rows + row + way * lanes);
        added[way] = hn::IfThenElse(hn::RebindMask(floats, hn::Eq(own, hn::Set(Words(), label))),
                                    hn::Set(floats, bonus), added[way]);
      }
    }
#pragma GCC unroll 4
    for (size_t way = 0; way < kWays; ++way) {
      float* place = values + row + way * lanes;
      hn::StoreU(hn::Add(hn::LoadU(floats, place), added[way]), floats, place);
    }
  }
}

void KeepRows(const float* const* tiles, const uint64_t* masks, size_t tile_count, float* kept) {
  const Floats floats;
  const size_t lanes = hn::Lanes(floats);
  for (size_t tile = 0; tile < tile_count; ++tile) {
    const uint64_t mask = masks[tile];
    const float* rows = tiles[tile];
    for (size_t row = 0; mask != 0 && row < kTileRows; row += lanes) {
      Vector values = hn::LoadU(floats, rows + row);
      if (mask == ~uint64_t{0}) {
        hn::StoreU(values, floats, kept);
        kept += lanes;
        continue;
      }
      const uint64_t bits = mask >> row;
      const auto selected = hn::LoadMaskBits(floats, reinterpret_cast<const uint8_t*>(&bits));
      hn::StoreU(hn::Compress(values, selected), floats, kept);
      kept += hn::CountTrue(floats, selected);
    }
  }
}

// Calls step(tag, i) for whole vectors, then for each element left over.
template <typename Step>
HWY_INLINE void ForEachVector(size_t size, const Step& step) {
  const size_t lanes = hn::Lanes(Floats());
  size_t i = 0;
  for (; i + lanes <= size; i += lanes) step(Floats(), i);
  for (; i < size; ++i) step(Float(), i);
}

// The same for a step that may be done twice, which lets a last vector overlap the one before.
template <typename Step>
HWY_INLINE void CoverWithVectors(size_t size, const Step& step) {
  const size_t lanes = hn::Lanes(Floats());
  if (size < lanes) return ForEachVector(size, step);
  for (size_t i = 0; i < size; i += lanes) step(Floats(), std::min(i, size - lanes));
}

void MultiplyMatrix(const float* matrix, const float* vector, size_t rows, size_t columns,
                    float* product) {
  CoverWithVectors(rows, [=](auto tag, size_t row) HWY_ATTR {
    auto sum = hn::Zero(tag);
    for (size_t column = 0; column < columns; ++column) {
      sum = hn::MulAdd(hn::LoadU(tag, matrix + column * rows + row), hn::Set(tag, vector[column]),
                       sum);
    }
    hn::StoreU(sum, tag, product + row);
  });
}

void AddOuterProduct(const float* vector, size_t size, float scale, float* matrix) {
  const size_t lanes = hn::Lanes(Floats());
  for (size_t column = 0; column < size; ++column, matrix += size) {
    // Starting above the diagonal leaves a whole number of vectors.
    const size_t first = size - std::min(size, hwy::RoundUpTo(size - column, lanes));
    const float factor = scale * vector[column];
    ForEachVector(size - first, [=](auto tag, size_t i) HWY_ATTR {
      float* place = matrix + first + i;
      hn::StoreU(hn::MulAdd(hn::LoadU(tag, vector + first + i), hn::Set(tag, factor),
                            hn::LoadU(tag, place)),
                 tag, place);
    });
  }
}

// Several times faster than the exact root.
template <typename Tag>
HWY_INLINE auto Root(Tag tag, hn::Vec<Tag> value) {
  return hn::Mul(value, hn::ApproximateReciprocalSqrt(hn::Add(value, hn::Set(tag, 1e-30F))));
}

template <typename Tag>
HWY_INLINE auto LoadNoise(Tag tag, Noise noise, size_t i) {
  return hn::Add(hn::LoadU(tag, noise.a + i), hn::LoadU(tag, noise.b + i));
}

void AddDeviations(const float* mean, const float* variance, Noise noise, float shift, float scale,
                   size_t size, float* scores) {
  CoverWithVectors(size, [=](auto tag, size_t i) HWY_ATTR {
    const auto deviations =
        hn::MulAdd(LoadNoise(tag, noise, i), hn::Set(tag, scale), hn::Set(tag, shift));
    const auto deviation = Root(tag, hn::LoadU(tag, variance + i));
    hn::StoreU(hn::MulAdd(deviation, deviations, hn::LoadU(tag, mean + i)), tag, scores + i);
  });
}

// 2^23 times the base-2 logarithm, for which a float's bits are close enough.
template <typename Tag>
HWY_INLINE auto ScaledLog(Tag tag, hn::Vec<Tag> value) {
  const hn::RebindToSigned<Tag> integers;
  return hn::ConvertTo(
      tag, hn::Sub(hn::BitCast(integers, value), hn::BitCast(integers, hn::Set(tag, 1))));
}

void AddDoublings(const float* amounts, float weight, size_t size, float* values) {
  ForEachVector(size, [=](auto tag, size_t i) HWY_ATTR {
    const auto log = ScaledLog(tag, hn::Add(hn::LoadU(tag, amounts + i), hn::Set(tag, 1)));
    hn::StoreU(hn::MulAdd(log, hn::Set(tag, weight / (1 << 23)), hn::LoadU(tag, values + i)), tag,
               values + i);
  });
}

void WeighChances(const float* worths, const float* doubts, float reach, size_t size,
                  const LogOdds& beliefs) {
  ForEachVector(size, [=](auto tag, size_t i) HWY_ATTR {
    const auto one = hn::Set(tag, 1);
    const auto worth =
        hn::MulAdd(hn::Sub(hn::LoadU(tag, worths + i), one), hn::Set(tag, reach), one);
    const auto against =
        hn::Exp(tag, hn::Min(hn::Neg(hn::LoadU(tag, beliefs.mean + i)), hn::Set(tag, 50)));
    hn::StoreU(hn::Log(tag, hn::Div(worth, hn::Add(one, against))), tag, beliefs.mean + i);
    const auto doubt =
        hn::Min(hn::Div(hn::Mul(hn::LoadU(tag, doubts + i), hn::Set(tag, reach * reach)),
                        hn::Mul(worth, worth)),
                one);
    for (float* variance : {beliefs.variance + i, beliefs.base_variance + i})
      hn::StoreU(hn::Add(hn::LoadU(tag, variance), doubt), tag, variance);
  });
}

void AddOptimism(const Outlook& outlook, Noise noise, const Optimism& optimism, size_t size,
                 float* scores) {
  CoverWithVectors(size, [=](auto tag, size_t i) HWY_ATTR {
    const auto one = hn::Set(tag, 1);
    const auto base_variance = hn::LoadU(tag, outlook.base_variance + i);
    const auto life = hn::LoadU(tag, outlook.life_left + i);
    const auto growth = hn::MulAdd(hn::Mul(hn::LoadU(tag, outlook.seconds_left + i), base_variance),
                                   hn::Set(tag, optimism.information_per_second), one);
    const auto gain = hn::Mul(ScaledLog(tag, growth), hn::Set(tag, 0.693147F / (1 << 23)));
    const auto deviations =
        hn::MulAdd(Root(tag, gain), hn::Set(tag, optimism.on_deviation),
                   hn::Mul(LoadNoise(tag, noise, i), hn::Set(tag, optimism.on_noise)));
    const auto base =
        hn::MulAdd(Root(tag, hn::Mul(life, base_variance)),
                   hn::Set(tag, optimism.on_base_deviation), hn::LoadU(tag, outlook.mean + i));
    const auto deviation = Root(tag, hn::Mul(life, hn::LoadU(tag, outlook.variance + i)));
    hn::StoreU(hn::MulAdd(deviation, deviations, base), tag, scores + i);
  });
}

// A score that at least `count` reach: the count-th highest of the maxima of interleaved groups.
float Threshold(const float* scores, size_t size, size_t count) {
  constexpr size_t kGroups = 32;
  float threshold = -std::numeric_limits<float>::infinity();
  if (size < kGroups) return threshold;
  const Floats floats;
  const size_t lanes = hn::Lanes(floats);
  alignas(64) float maxima[kGroups];
  for (size_t group = 0; group < kGroups; group += lanes) {
    Vector highest = hn::LoadU(floats, scores + group);
    // The odd stride keeps items that were added in turns of 2, 4 or 8 out of the same few groups.
    for (size_t i = kGroups; i + kGroups <= size; i += kGroups + 1) {
      highest = hn::Max(highest, hn::LoadU(floats, scores + i + group));
    }
    hn::Store(highest, floats, maxima + group);
  }
  // Ranks by counting, which has no branches to mispredict.
  Vector best = hn::Set(floats, threshold);
  for (size_t group = 0; group < kGroups; group += lanes) {
    const Vector own = hn::Load(floats, maxima + group);
    Vector reached_by = hn::Zero(floats);
    for (const float other : maxima) {
      const auto reaches = hn::Ge(hn::Set(floats, other), own);
      reached_by = hn::Add(reached_by, hn::IfThenElseZero(reaches, hn::Set(floats, 1)));
    }
    const auto enough = hn::Ge(reached_by, hn::Set(floats, static_cast<float>(count)));
    best = hn::IfThenElse(enough, hn::Max(best, own), best);
  }
  return hn::GetLane(hn::MaxOfLanes(floats, best));
}

// The same for a larger count, by bisection on the order of floats' bits.
float CloseThreshold(const float* scores, size_t size, size_t count) {
  const auto float_at = [](int64_t place) {
    const auto magnitude = std::bit_cast<float>(static_cast<uint32_t>(std::abs(place)));
    return place < 0 ? -magnitude : magnitude;
  };
  int64_t high = std::bit_cast<int32_t>(std::numeric_limits<float>::infinity());
  int64_t low = -high;
  for (size_t reached = size; reached > count + count / 2 && high - low > 1;) {
    const int64_t middle = (low + high) / 2;
    size_t found = 0;
    ForEachVector(size, [&, bar = float_at(middle)](auto tag, size_t i) HWY_ATTR {
      found += hn::CountTrue(tag, hn::Ge(hn::LoadU(tag, scores + i), hn::Set(tag, bar)));
    });
    (found >= count ? low : high) = middle;
    if (found >= count) reached = found;
  }
  return float_at(low);
}

size_t Shortlist(const float* scores, size_t size, size_t count, uint32_t* indexes) {
  // Beyond this, the maxima of 32 groups let too many through.
  constexpr size_t kMostByGroups = 24;
  const float threshold =
      count <= kMostByGroups ? Threshold(scores, size, count) : CloseThreshold(scores, size, count);
  size_t found = 0;
  ForEachVector(size, [&](auto tag, size_t i) HWY_ATTR {
    const hn::RebindToUnsigned<decltype(tag)> words;
    const auto reaches =
        hn::RebindMask(words, hn::Ge(hn::LoadU(tag, scores + i), hn::Set(tag, threshold)));
    const auto own = hn::Add(hn::Iota(words, 0), hn::Set(words, static_cast<uint32_t>(i)));
    hn::StoreU(hn::Compress(own, reaches), words, indexes + found);
    found += hn::CountTrue(words, reaches);
  });
  return found;
}

void Rank(const TileColumn<float>& keys, size_t size, TileColumn<uint32_t>& places) {
  const Floats floats;
  const size_t lanes = hn::Lanes(floats);
  for (size_t first = 0; first < size; first += lanes) {
    const Vector own = hn::Load(floats, keys.rows + first);
    const Vector position =
        hn::Add(hn::Iota(floats, 0), hn::Set(floats, static_cast<float>(first)));
    Vector ahead = hn::Zero(floats);
    for (size_t i = 0; i < size; ++i) {
      const Vector other = hn::Set(floats, keys.rows[i]);
      const auto is_earlier = hn::Lt(hn::Set(floats, static_cast<float>(i)), position);
      const auto is_ahead = hn::Or(hn::Gt(other, own), hn::And(hn::Eq(other, own), is_earlier));
      ahead = hn::Add(ahead, hn::IfThenElseZero(is_ahead, hn::Set(floats, 1)));
    }
    hn::Store(hn::BitCast(Words(), hn::ConvertTo(hn::RebindToSigned<Floats>(), ahead)), Words(),
              places.rows + first);
  }
}

}  // namespace lede::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lede {

HWY_EXPORT(DotTile);
HWY_EXPORT(AddByLabel);
HWY_EXPORT(KeepRows);
HWY_EXPORT(MultiplyMatrix);
HWY_EXPORT(AddOuterProduct);
HWY_EXPORT(AddDeviations);
HWY_EXPORT(AddDoublings);
HWY_EXPORT(WeighChances);
HWY_EXPORT(AddOptimism);
HWY_EXPORT(Shortlist);
HWY_EXPORT(Rank);

void DotTile(const TileColumn<float>& base, std::span<const TileColumn<uint32_t>> pairs,
             const float* features, float* sums) {
  HWY_DYNAMIC_DISPATCH(DotTile)(base, pairs, features, sums);
}

void AddOuterProduct(const float* vector, size_t size, float scale, float* matrix) {
  HWY_DYNAMIC_DISPATCH(AddOuterProduct)(vector, size, scale, matrix);
}

void AddByLabel(const TileColumn<uint32_t>& labels, const LabelBonus* bonuses, size_t count,
                float* values) {
  HWY_DYNAMIC_DISPATCH(AddByLabel)(labels, bonuses, count, values);
}

void KeepRows(const float* const* tiles, const uint64_t* masks, size_t tile_count, float* kept) {
  HWY_DYNAMIC_DISPATCH(KeepRows)(tiles, masks, tile_count, kept);
}

void MultiplyMatrix(const float* matrix, const float* vector, size_t rows, size_t columns,
                    float* product) {
  HWY_DYNAMIC_DISPATCH(MultiplyMatrix)(matrix, vector, rows, columns, product);
}

void AddDeviations(const float* mean, const float* variance, Noise noise, float shift, float scale,
                   size_t size, float* scores) {
  HWY_DYNAMIC_DISPATCH(AddDeviations)(mean, variance, noise, shift, scale, size, scores);
}

void AddOptimism(const Outlook& outlook, Noise noise, const Optimism& optimism, size_t size,
                 float* scores) {
  HWY_DYNAMIC_DISPATCH(AddOptimism)(outlook, noise, optimism, size, scores);
}

void AddDoublings(const float* amounts, float weight, size_t size, float* values) {
  HWY_DYNAMIC_DISPATCH(AddDoublings)(amounts, weight, size, values);
}

void WeighChances(const float* worths, const float* doubts, float reach, size_t size,
                  const LogOdds& beliefs) {
  HWY_DYNAMIC_DISPATCH(WeighChances)(worths, doubts, reach, size, beliefs);
}

size_t Shortlist(const float* scores, size_t size, size_t count, uint32_t* indexes) {
  return HWY_DYNAMIC_DISPATCH(Shortlist)(scores, size, count, indexes);
}

void Rank(const TileColumn<float>& keys, size_t size, TileColumn<uint32_t>& places) {
  HWY_DYNAMIC_DISPATCH(Rank)(keys, size, places);
}

}  // namespace lede
#endif
