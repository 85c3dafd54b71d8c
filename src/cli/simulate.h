#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "eval/comparison.h"

namespace lede {

struct SimulateOptions {
  std::vector<std::string> worlds;   // With none, all built-in worlds that are not held out.
  std::vector<std::string> configs;  // With none, "default" and "uniform".
  Seeds seeds;
  std::string report_path;  // With none, there is no report.
  bool calibration = false;
  bool json = false;
};

// Compares configs in simulated worlds, and prints the results.
absl::Status RunSimulate(const SimulateOptions& options);

}  // namespace lede
