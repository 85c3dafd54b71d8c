#pragma once

#include <functional>

#include "eval/off_policy.h"

// The two kinds of walk through a log. Each calls `tick` once for each decision.
namespace lede {

// Fills all of the result but its replays.
absl::Status WeighLog(const SurveyedLog& log, const Target& target, uint64_t seed,
                      const std::function<void()>& tick, TargetResult& result);

// Lets the config learn only from what it would itself have shown, in that share of the log.
absl::StatusOr<Estimates> ReplayLog(const SurveyedLog& log, const v1::Config& config, double share,
                                    uint64_t seed, const std::function<void()>& tick);

}  // namespace lede
