#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "eval/off_policy.h"
#include "formats/decision_log.h"

namespace lede {

struct EvalPolicyOptions {
  std::string path;
  std::optional<LogFormat> format;
  DateOptions dates;
  std::vector<std::string> targets;
  std::string items_path;
  // Each leaves out the decisions that have another.
  std::string module;
  std::string arm;
  std::string reward = "click";
  OffPolicyOptions method;
  bool json = false;
  std::string report_path;
};

absl::Status RunEvalPolicy(const EvalPolicyOptions& options);

}  // namespace lede
