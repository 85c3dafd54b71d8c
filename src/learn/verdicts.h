#pragma once

#include "base/micros.h"
#include "lede/stored/checkpoint.pb.h"
#include "lede/v1/experiments.pb.h"

namespace lede {

// The metrics that are not types of event.
inline constexpr absl::string_view kCtrMetric = "ctr";
inline constexpr absl::string_view kClicksMetric = "clicks";
inline constexpr absl::string_view kReturnsMetric = "return_visits";

// What a trial's scores say, with intervals that hold however often this is called.
// docs/experiments.md has the method.
v1::ExperimentResult Judge(const stored::Trial& trial, Micros now);

}  // namespace lede
