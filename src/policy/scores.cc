#include "policy/scores.h"

#include <algorithm>
#include <array>
#include <numbers>

#include "kernels/simd.h"

namespace lede {
namespace {

// Drawing normals costs more than all the rest of a decision. So they are drawn once, and the
// noise for a run of candidates is the sum of two windows onto them, each placed at random.
constexpr size_t kDraws = 4096;
constexpr size_t kWindow = 512;

std::array<float, kDraws + kWindow> DrawNormals() {
  std::array<float, kDraws + kWindow> normals;
  Random random(0);
  for (size_t i = 0; i < kDraws; ++i) normals[i] = static_cast<float>(random.Normal());
  // Wrapping around gives every place in a window the same distribution.
  std::copy_n(normals.begin(), kWindow, normals.begin() + kDraws);
  return normals;
}

}  // namespace

void ScoreByDeviations(Candidates& candidates, float shift, float scale, Random& random,
                       std::span<float> scores) {
  static const auto normals = DrawNormals();
  const std::span<const float> mean = candidates.Mean();
  const std::span<const float> variance = candidates.Variance();
  for (size_t start = 0; start < scores.size(); start += kWindow) {
    const float* noise_a = &normals[random.Below(kDraws)];
    const float* noise_b = &normals[random.Below(kDraws)];
    AddDeviations(&mean[start], &variance[start], noise_a, noise_b, shift,
                  scale / std::numbers::sqrt2_v<float>, std::min(kWindow, scores.size() - start),
                  &scores[start]);
  }
}

void ScoreAtRandom(Random& random, std::span<float> scores) {
  // Near zero, where the highest scores lie, floats are dense enough to make ties negligible.
  for (float& score : scores) score = -static_cast<float>(random.Uniform());
}

void Policy::ScoreWithoutExploring(Candidates& candidates, std::span<float> scores) const {
  std::copy_n(candidates.Mean().begin(), scores.size(), scores.begin());
}

}  // namespace lede
