#pragma once

#include <span>

#include "model/effects.h"
#include "model/item_model.h"

namespace lede {

// What is believed of the shared effects before any click.
Effects StartingEffects();

// Returns how far to move each effect: one step towards the best fit. What counts is how the same
// item did at different levels, since better items get better slots and more showings.
Effects FitEffectShifts(const Effects& effects, std::span<const Specimen> items,
                        const ClickStream& stream);

}  // namespace lede
