#pragma once

#include <optional>

#include "model/features.h"

namespace lede {

// For samples whose features have over `max_columns` names between them: a projection on those of
// their principal components that also hold for samples left out of the fit. Nothing if there are
// no such components, or if `fit`'s whitening still suits the samples.
std::optional<stored::Whitening> FitProjection(const stored::BlockFit& fit, size_t max_columns);

}  // namespace lede
