#pragma once

#include <string>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/strings/string_view.h"
#include "base/hash.h"

namespace lede::stored {
class Context;
}

namespace lede::insight {

using Breakdowns = std::vector<std::string>;

// It points into the strings that it was made from.
struct Slice {
  // Cuts a long value short.
  static Slice Of(absl::string_view attribute, absl::string_view value);

  // The key of its sheet under a module's key, or across the site under 0.
  uint64_t KeyIn(uint64_t module) const { return StableHash(value, StableHash(attribute, module)); }

  absl::string_view attribute;
  absl::string_view value;
};

using Slices = absl::InlinedVector<Slice, 8>;

// Those that a visit is in, with the values as its caller gave them.
Slices SlicesOf(const stored::Context& context, const Breakdowns& breakdowns);

}  // namespace lede::insight
