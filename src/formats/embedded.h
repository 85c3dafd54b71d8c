#pragma once

#include "absl/strings/string_view.h"

namespace lede {

// One entry of a list that CMake's embed_files wrote.
struct EmbeddedFile {
  const char* path;
  const char* text;
};

// The source of Chart.js, which defines the global `Chart`.
absl::string_view ChartLibrary();

}  // namespace lede
