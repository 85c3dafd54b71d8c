#pragma once

#include "base/logistic.h"
#include "train/methods.h"

namespace lede {

// Whether the loss is of two scores' difference, and not of each score alone.
inline bool IsPairwise(Loss loss) { return loss == Loss::kBpr || loss == Loss::kRank; }

// Minus the loss's derivative. For a pairwise loss, `score` is how far the preferred item leads.
inline float SlopeOf(Loss loss, float score, float target) {
  if (loss == Loss::kSquared) return target - score;
  if (loss == Loss::kClassification) return target - Sigmoid(score);
  const float misordered = Sigmoid(-score);
  // The rank loss is that chance itself, doubled so that at a tie it pulls as BPR does.
  return loss == Loss::kBpr ? misordered : 2 * misordered * (1 - misordered);
}

inline const char* NameOf(Loss loss) {
  constexpr const char* kNames[] = {"squared", "classification", "BPR", "rank"};
  return kNames[static_cast<int>(loss)];
}

}  // namespace lede
