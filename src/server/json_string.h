#pragma once

#include <string>

#include "absl/strings/string_view.h"

namespace lede {

// Any bytes as a JSON string, quotes included. What is not UTF-8 becomes U+FFFD.
std::string JsonString(absl::string_view text);

}  // namespace lede
