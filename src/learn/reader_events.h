#pragma once

#include "learn/module.h"
#include "retrieve/librarian.h"

namespace lede {

// Takes in what an event says of its reader, and of its item anywhere on the portal. `module` is
// the one that has just learned from it, or null. `is_prompted` if it came with a decision.
void LearnOfReader(const stored::Event& event, bool is_prompted, const Module* module,
                   const ItemTable& items, Micros now, ReaderTable& readers, Librarian& librarian);

}  // namespace lede
