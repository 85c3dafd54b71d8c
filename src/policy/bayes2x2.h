#pragma once

#include "policy/scores.h"

namespace lede {

// The clicks gained by giving an uncertain item `views` of the first period, in place of an item
// whose rate is known, and then giving the second period's `later_views` to whichever looks better.
double TwoPeriodGain(const RateBelief& item, double known_rate, double views, double later_views);

}  // namespace lede
