#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "lede/policy.h"
#include "lede/v1/config.pb.h"

namespace lede {

// The policy's RandomShare includes the floor. Fails on an unknown name, or on a parameter that is
// unknown or out of range.
absl::StatusOr<std::unique_ptr<Policy>> CreatePolicy(const v1::PolicyConfig& config,
                                                     const PolicyFactories& factories);

}  // namespace lede
