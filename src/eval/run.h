#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "eval/calibration.h"
#include "eval/player.h"
#include "eval/scenario.h"
#include "eval/tally.h"

namespace lede {

// One world under one seed, from start to end.
struct Run {
  Tally total;
  std::vector<Tally> periods;  // Of equal length. Their number depends only on the world.
  CalibrationTally calibration;
};

absl::StatusOr<Run> PlayWorld(const Scenario& scenario, uint64_t seed, const std::string& module,
                              Player& player);

// Plays to a new engine under the client clock, so the run repeats exactly. Thread-safe.
absl::StatusOr<Run> PlayWorld(const Scenario& scenario, uint64_t seed, const v1::Config& config);

}  // namespace lede
