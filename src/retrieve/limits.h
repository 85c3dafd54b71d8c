#pragma once

#include <span>
#include <vector>

#include "retrieve/source.h"

namespace lede {

// Whether what the signal finds is relevant to the context item.
bool IsOfContext(int signal);

// Fills `rows` with those within the module's limits, some perhaps twice. Returns false if this
// reader is not limited. `findings` has those of each of the module's signals.
bool RowsWithinLimits(const Query& query, const stored::Choices& choices,
                      std::span<const Findings> findings, std::vector<uint32_t>& rows);

}  // namespace lede
