#pragma once

#include "absl/status/status.h"
#include "lede/v1/config.pb.h"

namespace lede {

// Fills in the fields that a checked module leaves to its kind, and sorts its signals.
v1::ModuleConfig WithDefaults(const v1::ModuleConfig& module);

// Checks the kind, the signals, the limits and their options. `config` has the module.
absl::Status CheckSignals(const v1::ModuleConfig& module, const v1::Config& config);

}  // namespace lede
