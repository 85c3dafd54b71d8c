#pragma once

#include "engine/visit.h"

namespace lede {

// Says why a scored candidate is on the list. `is_explored` if the means alone would leave it off.
v1::Explanation Explain(Visit& visit, uint32_t candidate, bool is_explored);

}  // namespace lede
