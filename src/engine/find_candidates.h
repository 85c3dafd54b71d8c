#pragma once

#include "engine/visit.h"

namespace lede {

// Runs the module's sources, and selects `eligible` from the rows worth scoring: those within the
// module's limits, or a large pool's shortlist, or all. Needs the visit's profile and features and,
// where the module has signals or excludes what was read, its activity.
//
// Only with `random` does a shortlist get rows drawn by chance. It gets those in `wanted` if the
// limits allow.
void FindCandidates(Visit& visit, Random* random, std::span<const Reply::Slot> wanted);

}  // namespace lede
