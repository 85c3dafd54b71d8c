#pragma once

#include "engine/visit.h"

// The steps of a request that apply its module's objective, rules and list quality.
namespace lede {

// Lists the rules in force for the visit, and what they block. `attributes` are the visit's as the
// model has them, or null.
void FindSteers(Visit& visit, const Attributes* attributes);

// Takes the scored candidates, and returns what to make a list of. That lasts as long as the visit.
// For both of these, `random` is null in a dry run.
SlateTask Shape(Visit& visit, Random* random);

// Chooses the slots' variants, and puts those and all that holds constraints in the record.
void NoteSteering(Visit& visit, std::span<const uint32_t> slate, Random* random);

}  // namespace lede
