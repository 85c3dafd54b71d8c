#pragma once

#include <string>

#include "lede/engine_metrics.h"
#include "server/call_metrics.h"

namespace lede {

inline constexpr char kMetricsContentType[] = "text/plain; version=0.0.4; charset=utf-8";

// The samples and the calls, in Prometheus's text format.
std::string MetricsPage(const EngineMetrics& samples, const CallMetrics& calls);

}  // namespace lede
