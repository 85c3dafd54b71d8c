#pragma once

#include <span>
#include <vector>

#include "lede/stored/checkpoint.pb.h"
#include "model/evidence.h"
#include "model/features.h"

// Fits what a module's items share to the evidence of all of them. Each call takes one step
// towards the best fit.
namespace lede {

struct WeightedEvidence {
  const Evidence* evidence;
  double weight;  // Less than 1 for an item that retired some time ago.
};

stored::Prior StartingPrior();

// The prior over items' weights, by empirical Bayes.
stored::Prior FitPrior(const stored::Prior& prior, const FeatureSpace& space,
                       std::span<const WeightedEvidence> items);

// Returns how far to move each slot's effect on the log-odds; the first slot's stays at 0. Only
// the same item's results in different slots count, since better items get better slots.
std::vector<float> FitSlotShifts(std::span<const float> effects, const stored::Prior& prior,
                                 std::span<const WeightedEvidence> items);

}  // namespace lede
