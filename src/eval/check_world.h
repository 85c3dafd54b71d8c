#pragma once

#include "absl/status/status.h"
#include "lede/v1/world.pb.h"

namespace lede {

// Refuses a world that makes no sense or is too large to run, naming the field and its limits.
absl::Status CheckWorld(const v1::World& world);

}  // namespace lede
