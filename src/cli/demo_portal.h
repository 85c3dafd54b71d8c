#pragma once

#include <cstdint>

#include "absl/status/status.h"
#include "server/daemon.h"

namespace lede {

struct DemoOptions {
  DaemonOptions daemon;  // The demo supplies the config and the data directory.
  uint32_t seconds = 0;  // With 0, it runs until a signal.
  uint32_t seed = 1;
};

// Runs a daemon with simulated readers, and prints how it does. Call it before any thread starts.
absl::Status RunDemo(DemoOptions options);

}  // namespace lede
