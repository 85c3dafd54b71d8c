#pragma once

#include "absl/strings/string_view.h"

// The default spdlog logger, without its costly headers.
namespace lede {

void LogInfo(absl::string_view message);
void LogWarning(absl::string_view message);
void LogError(absl::string_view message);

}  // namespace lede
