#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "eval/scenario.h"
#include "lede/v1/simulation.pb.h"

namespace lede {

struct NamedConfig {
  std::string name;
  v1::Config config;
};

struct Seeds {
  uint64_t first = 1;
  size_t count = 5;
  size_t thread_count = 1;  // Makes no difference to the results.
};

// Plays the world to each config under each seed, and sums up each config.
absl::StatusOr<v1::WorldResults> Compare(const Scenario& scenario,
                                         const std::vector<NamedConfig>& configs,
                                         const Seeds& seeds);

}  // namespace lede
