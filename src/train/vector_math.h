#pragma once

#include <cstddef>
#include <span>

// The inner loops of training, at the best SIMD level that the CPU has. Every vector has `width`
// floats, a multiple of kVectorPadding.
namespace lede {

inline constexpr size_t kVectorPadding = 16;
inline constexpr size_t kMaxVectorWidth = 256;

using Vectors = std::span<const float* const>;

// dots[i] = vectors[i] . other
void DotEach(Vectors vectors, const float* other, size_t width, float* dots);

// sum += the sum of weights[i] * vectors[i]
void AddWeighted(Vectors vectors, const float* weights, size_t width, float* sum);

// A quadratic in x, to be minimised:
//
//   x' gram x / 2 + x' diag(ridge) x / 2 - pull . x + a parabola in x . others[i] for each i
struct Quadratic {
  size_t width;
  // The leading rows of a symmetric matrix, or none.
  Vectors gram;
  const float* ridge;
  const float* pull;
  Vectors others;
  // For each parabola, at the current x: minus its first derivative, and its second.
  const float* slopes;
  const float* curvatures;
  // Roughly 1 / the second derivative in each entry of x. 0 for an entry that must stay as it is.
  const float* freedom;
};

// Moves x by preconditioned conjugate gradients.
void Descend(const Quadratic& quadratic, int steps, float* x);

// With g = mask * (weight * direction - decay * x): adds g . g to `history`, and
// rate * g / sqrt(history) to x.
struct AdaptiveStep {
  size_t width;
  const float* direction;
  const float* mask;
  float weight;
  float decay;
  float rate;
};
void TakeStep(const AdaptiveStep& step, float& history, float* x);

}  // namespace lede
