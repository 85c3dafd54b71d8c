#include "policy/scores.h"

#include <algorithm>
#include <array>

#include "base/logistic.h"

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

void ForEachNoiseWindow(Random& random, size_t size,
                        absl::FunctionRef<void(size_t, size_t, Noise)> visit) {
  static const auto normals = DrawNormals();
  for (size_t start = 0; start < size; start += kWindow) {
    visit(start, std::min(kWindow, size - start),
          {&normals[random.Below(kDraws)], &normals[random.Below(kDraws)]});
  }
}

void ScoreByDeviations(Candidates& candidates, float shift, float scale, Random& random,
                       std::span<float> scores) {
  const std::span<const float> mean = candidates.Mean();
  const std::span<const float> variance = candidates.Variance();
  ForEachNoiseWindow(random, scores.size(), [&](size_t at, size_t size, Noise noise) {
    AddDeviations(&mean[at], &variance[at], noise, shift, scale * kNoiseScale, size, &scores[at]);
  });
}

void BreakTies(Random& random, std::span<float> scores) {
  for (float& score : scores) score *= 1 + static_cast<float>(random.Uniform()) * kTieBreak;
}

RateBelief::RateBelief(double mean, double variance)
    : rate(Sigmoid(std::clamp(mean, -20.0, 20.0))),
      strength(1 / (std::max(variance, 1e-12) * rate * (1 - rate))) {}

void ScoreAtRandom(Random& random, std::span<float> scores) {
  // Near zero, where the highest scores lie, floats are dense enough to make ties negligible.
  for (float& score : scores) score = -static_cast<float>(random.Uniform());
}

void Policy::ScoreWithoutExploring(Candidates& candidates, std::span<float> scores) const {
  std::copy_n(candidates.Mean().begin(), scores.size(), scores.begin());
}

}  // namespace lede
