#pragma once

#include <string>

#include "absl/status/status.h"
#include "cli/client.h"

namespace lede {

struct ExperimentsOptions {
  ClientOptions client;
  // Empty for all.
  std::string module;
  std::string name;
  bool json = false;
};

absl::Status PrintExperiments(const ExperimentsOptions& options);

}  // namespace lede
