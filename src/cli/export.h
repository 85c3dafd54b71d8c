#pragma once

#include <optional>
#include <string>

#include "absl/status/status.h"
#include "cli/client.h"
#include "formats/decision_log.h"

namespace lede {

struct ExportOptions {
  ClientOptions client;
  std::optional<LogFormat> format;  // Otherwise by the file's name, or JSON Lines.
  std::string path = "-";
  std::string items_path;
  std::string module;
  // Each is a date, or how long ago.
  std::string since;
  std::string until;
  bool equal_weights = false;
};

// Writes the daemon's joined decisions, and says on standard error what they were.
absl::Status RunExport(const ExportOptions& options);

}  // namespace lede
