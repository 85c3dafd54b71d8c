#pragma once

#include "model/features.h"
#include "model/ledgers.h"

namespace lede {

// One Bayesian step on a reader's factors, given that they chose `clicked` over the other items
// that they were last shown. Returns whether `shift` changed.
bool ShiftFactors(const Ledgers& ledgers, const FeatureSpace& space, const Features& visit,
                  ItemKey clicked, const Activity& activity, stored::FactorShift& shift);

}  // namespace lede
