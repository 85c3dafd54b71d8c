#pragma once

#include <cstdint>

#include "absl/strings/string_view.h"

namespace lede {

// A hash that is the same in every process and release, so it may be stored. Chain calls through
// `seed` to hash several strings.
uint64_t StableHash(absl::string_view bytes, uint64_t seed = 0);

// How the journal, the models and readers' histories name an item.
using ItemKey = uint64_t;
inline ItemKey KeyOfItem(absl::string_view id) { return StableHash(id); }

// The same more densely, for an item that has been written. Never reused.
using ItemNumber = uint32_t;
inline constexpr ItemNumber kNoItem = UINT32_MAX;

}  // namespace lede
