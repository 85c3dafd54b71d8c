#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace lede {

// UTF-8 text, normalised and case-folded. Thread-safe.
std::string Fold(absl::string_view text);

// The words and numbers of UTF-8 text in any language, in order, normalised and case-folded.
// Thread-safe.
std::vector<std::string> SplitIntoWords(absl::string_view text);

}  // namespace lede
