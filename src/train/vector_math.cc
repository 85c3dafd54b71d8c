#include "train/vector_math.h"

#include <algorithm>
#include <cmath>

// Highway compiles this file once for each SIMD level.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "train/vector_math.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace lede::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::CappedTag<float, kVectorPadding>;
using Vector = hn::Vec<Floats>;
constexpr size_t kLanes = hn::MaxLanes(Floats());

HWY_INLINE Vector Get(const float* values) { return hn::LoadU(Floats(), values); }
HWY_INLINE void Put(Vector vector, float* values) { hn::StoreU(vector, Floats(), values); }
HWY_INLINE Vector All(float value) { return hn::Set(Floats(), value); }
HWY_INLINE float Total(Vector vector) { return hn::GetLane(hn::SumOfLanes(Floats(), vector)); }

HWY_INLINE float Dot(const float* a, const float* b, size_t width) {
  Vector sum = All(0);
  for (size_t k = 0; k < width; k += kLanes) sum = hn::MulAdd(Get(a + k), Get(b + k), sum);
  return Total(sum);
}

void DotEach(Vectors vectors, const float* other, size_t width, float* dots) {
  for (const float* vector : vectors) *dots++ = Dot(vector, other, width);
}

// Keeps kWays registers' worth of columns in two sets of sums, which keeps the multipliers busy.
template <size_t kWays>
HWY_INLINE void AddColumns(Vectors vectors, const float* weights, size_t first, float* sum) {
  Vector even[kWays];
  Vector odd[kWays];
#pragma GCC unroll 4
  for (size_t way = 0; way < kWays; ++way) even[way] = odd[way] = All(0);
  const auto add = [&](size_t i, Vector* sums) HWY_ATTR {
#pragma GCC unroll 4
    for (size_t way = 0; way < kWays; ++way) {
      sums[way] = hn::MulAdd(Get(vectors[i] + first + way * kLanes), All(weights[i]), sums[way]);
    }
  };
  for (size_t i = 0; i + 1 < vectors.size(); i += 2) {
    add(i, even);
    add(i + 1, odd);
  }
  if (vectors.size() % 2 != 0) add(vectors.size() - 1, even);
#pragma GCC unroll 4
  for (size_t way = 0; way < kWays; ++way) {
    float* place = sum + first + way * kLanes;
    Put(Get(place) + even[way] + odd[way], place);
  }
}

void AddWeighted(Vectors vectors, const float* weights, size_t width, float* sum) {
  size_t k = 0;
  for (; k + 4 * kLanes <= width; k += 4 * kLanes) AddColumns<4>(vectors, weights, k, sum);
  for (; k + 2 * kLanes <= width; k += 2 * kLanes) AddColumns<2>(vectors, weights, k, sum);
  if (k < width) AddColumns<1>(vectors, weights, k, sum);
}

// product = (gram + diag(ridge)) * vector
HWY_INLINE void MultiplyShared(const Quadratic& quadratic, const float* vector, float* product) {
  for (size_t k = 0; k < quadratic.width; k += kLanes) {
    Put(Get(quadratic.ridge + k) * Get(vector + k), product + k);
  }
  AddWeighted(quadratic.gram, vector, quadratic.width, product);
}

// Goes by batches that stay in the cache between their two uses.
HWY_INLINE void AddParabolas(const Quadratic& quadratic, const float* vector, float* product) {
  constexpr size_t kBatch = 32;
  float weights[kBatch];
  for (size_t first = 0; first < quadratic.others.size(); first += kBatch) {
    const Vectors batch =
        quadratic.others.subspan(first, std::min(kBatch, quadratic.others.size() - first));
    for (size_t i = 0; i < batch.size(); ++i) {
      weights[i] = quadratic.curvatures[first + i] * Dot(batch[i], vector, quadratic.width);
    }
    AddWeighted(batch, weights, quadratic.width, product);
  }
}

void Descend(const Quadratic& quadratic, int steps, float* x) {
  const size_t width = quadratic.width;
  alignas(64) float residual[kMaxVectorWidth];
  alignas(64) float direction[kMaxVectorWidth];
  alignas(64) float product[kMaxVectorWidth];
  MultiplyShared(quadratic, x, product);
  for (size_t k = 0; k < width; k += kLanes) {
    Put(Get(quadratic.pull + k) - Get(product + k), residual + k);
    Put(All(0), direction + k);
  }
  AddWeighted(quadratic.others, quadratic.slopes, width, residual);
  float last_size = 1;
  for (int step = 0; step < steps; ++step) {
    for (size_t k = 0; k < width; k += kLanes) {
      Put(Get(quadratic.freedom + k) * Get(residual + k), product + k);
    }
    const float size = Dot(product, residual, width);
    if (!(size > 1e-14F)) return;
    for (size_t k = 0; k < width; k += kLanes) {
      Put(hn::MulAdd(All(size / last_size), Get(direction + k), Get(product + k)), direction + k);
    }
    last_size = size;
    MultiplyShared(quadratic, direction, product);
    AddParabolas(quadratic, direction, product);
    const Vector length = All(size / Dot(direction, product, width));
    for (size_t k = 0; k < width; k += kLanes) {
      Put(hn::MulAdd(length, Get(direction + k), Get(x + k)), x + k);
      Put(hn::NegMulAdd(length, Get(product + k), Get(residual + k)), residual + k);
    }
  }
}

void TakeStep(const AdaptiveStep& step, float& history, float* x) {
  alignas(64) float gradient[kMaxVectorWidth];
  for (size_t k = 0; k < step.width; k += kLanes) {
    const Vector pull = All(step.weight) * Get(step.direction + k) - All(step.decay) * Get(x + k);
    Put(Get(step.mask + k) * pull, gradient + k);
  }
  history += Dot(gradient, gradient, step.width);
  const Vector rate = All(step.rate / std::sqrt(history));
  for (size_t k = 0; k < step.width; k += kLanes) {
    Put(hn::MulAdd(rate, Get(gradient + k), Get(x + k)), x + k);
  }
}

}  // namespace lede::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lede {

HWY_EXPORT(DotEach);
HWY_EXPORT(AddWeighted);
HWY_EXPORT(Descend);
HWY_EXPORT(TakeStep);

void DotEach(Vectors vectors, const float* other, size_t width, float* dots) {
  HWY_DYNAMIC_DISPATCH(DotEach)(vectors, other, width, dots);
}

void AddWeighted(Vectors vectors, const float* weights, size_t width, float* sum) {
  HWY_DYNAMIC_DISPATCH(AddWeighted)(vectors, weights, width, sum);
}

void Descend(const Quadratic& quadratic, int steps, float* x) {
  HWY_DYNAMIC_DISPATCH(Descend)(quadratic, steps, x);
}

void TakeStep(const AdaptiveStep& step, float& history, float* x) {
  HWY_DYNAMIC_DISPATCH(TakeStep)(step, history, x);
}

}  // namespace lede
#endif
