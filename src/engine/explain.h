#pragma once

#include "engine/visit.h"

namespace lede {

// Says why a scored candidate is on the list. `is_explored` if the means alone would leave it off.
v1::Explanation Explain(Visit& visit, uint32_t candidate, bool is_explored);

// Puts the because_item_id's title into the text, or drops that id if the item is no longer there
// or is not for all to see.
void NameSeed(const Library& library, Micros now, v1::Explanation& explanation);

}  // namespace lede
