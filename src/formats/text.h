#pragma once

#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace lede {

// OK, or an error that says how to save the file.
absl::Status CheckUtf8(absl::string_view text);

// A name reduced for comparing, so that "Publish Time", "publishTime" and "publish_time" are equal.
std::string NameKey(absl::string_view name);

}  // namespace lede
