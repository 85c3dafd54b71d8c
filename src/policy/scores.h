#pragma once

#include <cmath>
#include <numbers>
#include <span>

#include "absl/functional/function_ref.h"
#include "kernels/simd.h"
#include "lede/policy.h"

// Ways of scoring that policies share.
namespace lede {

// A scale of noise that changes no order but that of ties.
inline constexpr float kTieBreak = 1e-3F;

// Splits `size` candidates into runs, and calls visit(start, size, noise) for each. Noise times
// kNoiseScale is standard normal.
inline constexpr float kNoiseScale = 1 / std::numbers::sqrt2_v<float>;
void ForEachNoiseWindow(Random& random, size_t size,
                        absl::FunctionRef<void(size_t, size_t, Noise)> visit);

// mean + deviation * (shift + scale * a standard normal draw)
void ScoreByDeviations(Candidates& candidates, float shift, float scale, Random& random,
                       std::span<float> scores);

// Independent and uniform, which makes every order as likely as any other.
void ScoreAtRandom(Random& random, std::span<float> scores);

// Moves each score by a random hair.
void BreakTies(Random& random, std::span<float> scores);

// A posterior over log-odds as one over the click rate: Beta, worth `strength` impressions.
struct RateBelief {
  RateBelief(double mean, double variance);
  double deviation() const { return std::sqrt(rate * (1 - rate) / (strength + 1)); }

  double rate;
  double strength;
};

}  // namespace lede
