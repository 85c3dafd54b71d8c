#pragma once

#include <span>

#include "model/item_model.h"

namespace lede {

SignalWeights StartingSignalWeights();

// One damped Newton step on all the weights together. Each item's intercept is eliminated, so a
// signal is not credited with the quality of the items that it happens to find.
SignalEvidence::Vector FitSignalShifts(const SignalWeights& weights,
                                       std::span<const Specimen> items);

}  // namespace lede
