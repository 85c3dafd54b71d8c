#pragma once

#include <string>

#include "absl/status/status.h"
#include "cli/client.h"

// The `lede model` subcommands that call a daemon. Each prints what then serves.
namespace lede {

struct ModelOptions {
  ClientOptions client;
  std::string name = "default";
  std::string path;
  bool json = false;
};

absl::Status LoadModel(const ModelOptions& options);
absl::Status RollBackModel(const ModelOptions& options);
absl::Status UnloadModel(const ModelOptions& options);
absl::Status ListModels(const ModelOptions& options);

}  // namespace lede
