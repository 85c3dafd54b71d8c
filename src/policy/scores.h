#pragma once

#include <span>

#include "lede/policy.h"

// Ways of scoring that policies share.
namespace lede {

// A scale of noise that changes no order but that of ties.
inline constexpr float kTieBreak = 1e-3F;

// mean + deviation * (shift + scale * a standard normal draw)
void ScoreByDeviations(Candidates& candidates, float shift, float scale, Random& random,
                       std::span<float> scores);

// Independent and uniform, which makes every order as likely as any other.
void ScoreAtRandom(Random& random, std::span<float> scores);

}  // namespace lede
