#pragma once

#include "engine/visit.h"

namespace lede {

// Gives the reply's slots their explanations and, unless it is a dry run, their probabilities.
void ExplainSlots(Visit& visit, const SlateTask& task, std::span<const uint32_t> slate,
                  uint64_t seed);

// Puts the because_item_id's title into the text, or drops that id if the item is no longer there
// or is not for all to see, or is blocked.
void NameSeed(const Visit& visit, v1::Explanation& explanation);

}  // namespace lede
