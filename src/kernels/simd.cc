#include "kernels/simd.h"

#include <algorithm>
#include <limits>

// Highway compiles this file once for each SIMD level.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/simd.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace lede::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::CappedTag<float, 16>;
using Words = hn::RebindToUnsigned<Floats>;
using Float = hn::CappedTag<float, 1>;
using Vector = hn::Vec<Floats>;

HWY_INLINE void AddWeight(const uint32_t* weights, Vector feature, Vector square, Vector& mean,
                          Vector& variance) {
  const auto words = hn::Load(Words(), weights);
  mean = hn::MulAdd(hn::BitCast(Floats(), words), feature, mean);
  variance =
      hn::MulAdd(hn::BitCast(Floats(), hn::ShiftLeft<kVarianceShift>(words)), square, variance);
}

void ScoreTile(const TileColumn<float>& base_mean, const TileColumn<float>& base_variance,
               const TileColumn<uint32_t>* weights, const float* features, size_t feature_count,
               float* mean, float* variance) {
  const Floats floats;
  const size_t lanes = hn::Lanes(floats);
  // Eight independent sums keep the multipliers busy.
  constexpr size_t kWays = 4;
  for (size_t row = 0; row < kTileRows; row += kWays * lanes) {
    Vector means[kWays];
    Vector variances[kWays];
#pragma GCC unroll 4
    for (size_t way = 0; way < kWays; ++way) {
      means[way] = hn::Load(floats, base_mean.rows + row + way * lanes);
      variances[way] = hn::Load(floats, base_variance.rows + row + way * lanes);
    }
    for (size_t d = 0; d < feature_count; ++d) {
      const Vector feature = hn::Set(floats, features[d]);
      const Vector square = hn::Mul(feature, feature);
#pragma GCC unroll 4
      for (size_t way = 0; way < kWays; ++way) {
        AddWeight(weights[d].rows + row + way * lanes, feature, square, means[way], variances[way]);
      }
    }
#pragma GCC unroll 4
    for (size_t way = 0; way < kWays; ++way) {
      hn::StoreU(means[way], floats, mean + row + way * lanes);
      hn::StoreU(variances[way], floats, variance + row + way * lanes);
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

void AddDeviations(const float* mean, const float* variance, const float* noise_a,
                   const float* noise_b, float shift, float scale, size_t size, float* scores) {
  ForEachVector(size, [=](auto tag, size_t i) HWY_ATTR {
    const auto noise = hn::Add(hn::LoadU(tag, noise_a + i), hn::LoadU(tag, noise_b + i));
    const auto deviations = hn::MulAdd(noise, hn::Set(tag, scale), hn::Set(tag, shift));
    const auto deviation = hn::Sqrt(hn::LoadU(tag, variance + i));
    hn::StoreU(hn::MulAdd(deviation, deviations, hn::LoadU(tag, mean + i)), tag, scores + i);
  });
}

// A score that at least `count` reach: the count-th highest of the maxima of interleaved groups.
float Threshold(const float* scores, size_t size, size_t count) {
  constexpr size_t kGroups = 32;
  float threshold = -std::numeric_limits<float>::infinity();
  if (count > kGroups || size < kGroups) return threshold;
  const Floats floats;
  const size_t lanes = hn::Lanes(floats);
  alignas(64) float maxima[kGroups];
  for (size_t group = 0; group < kGroups; group += lanes) {
    Vector highest = hn::LoadU(floats, scores + group);
    for (size_t i = kGroups; i + kGroups <= size; i += kGroups) {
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

size_t Shortlist(const float* scores, size_t size, size_t count, uint32_t* indexes) {
  const float threshold = Threshold(scores, size, count);
  size_t found = 0;
  for (size_t start = 0; start < size; start += kTileRows) {
    uint64_t reached = 0;
    ForEachVector(std::min(kTileRows, size - start), [&](auto tag, size_t i) HWY_ATTR {
      uint64_t bits = 0;
      hn::StoreMaskBits(tag, hn::Ge(hn::LoadU(tag, scores + start + i), hn::Set(tag, threshold)),
                        reinterpret_cast<uint8_t*>(&bits));
      reached |= bits << i;
    });
    for (; reached != 0; reached &= reached - 1) {
      indexes[found++] = static_cast<uint32_t>(start + hwy::Num0BitsBelowLS1Bit_Nonzero64(reached));
    }
  }
  return found;
}

}  // namespace lede::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lede {

HWY_EXPORT(ScoreTile);
HWY_EXPORT(AddDeviations);
HWY_EXPORT(Shortlist);

void ScoreTile(const TileColumn<float>& base_mean, const TileColumn<float>& base_variance,
               const TileColumn<uint32_t>* weights, const float* features, size_t feature_count,
               float* mean, float* variance) {
  HWY_DYNAMIC_DISPATCH(ScoreTile)
  (base_mean, base_variance, weights, features, feature_count, mean, variance);
}

void AddDeviations(const float* mean, const float* variance, const float* noise_a,
                   const float* noise_b, float shift, float scale, size_t size, float* scores) {
  HWY_DYNAMIC_DISPATCH(AddDeviations)(mean, variance, noise_a, noise_b, shift, scale, size, scores);
}

size_t Shortlist(const float* scores, size_t size, size_t count, uint32_t* indexes) {
  return HWY_DYNAMIC_DISPATCH(Shortlist)(scores, size, count, indexes);
}

}  // namespace lede
#endif
