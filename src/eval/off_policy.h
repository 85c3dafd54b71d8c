#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "eval/surveyed_log.h"
#include "eval/weighted_mean.h"
#include "lede/v1/config.pb.h"

// What other policies would have won on a log. docs/policy-evaluation.md has the methods.
namespace lede {

struct Target {
  enum class Kind : uint8_t { kLogged, kUniform, kConfig };

  std::string name;
  Kind kind = Kind::kConfig;
  v1::Config config;
};

struct TargetResult {
  std::string name;
  Target::Kind kind = Target::Kind::kConfig;
  Estimates overall;
  std::vector<Estimates> slots;  // Of the first 50.
  // The decisions so far, and the estimates from them.
  std::vector<std::pair<int64_t, Estimates>> progress;
  // Impressions' weights, summed by the exponent of the next power of 2.
  std::map<int, double> weight_by_size;

  // For a config: the replay of the whole log, whose estimate is its snips, and of random halves.
  std::optional<Estimates> replay;
  std::vector<double> replayed_halves;
};

struct OffPolicyOptions {
  bool replays = true;
  int halves = 5;
  uint64_t seed = 1;
  size_t thread_count = 1;  // Makes no difference to the results.
  // Hears the share of the work that is done, on one thread at a time.
  std::function<void(double)> progress = [](double) {};
};

// A result for each target, in order.
absl::StatusOr<std::vector<TargetResult>> EvaluatePolicies(const SurveyedLog& log,
                                                           const std::vector<Target>& targets,
                                                           const OffPolicyOptions& options);

}  // namespace lede
