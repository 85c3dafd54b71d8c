#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace lede {

// One reading of one of the engine's instruments, named and typed as Prometheus expects.
// Samples of the same name are adjacent.
struct MetricSample {
  enum class Kind : uint8_t { kCounter, kGauge };

  std::string name;
  std::string help;
  Kind kind = Kind::kCounter;
  std::string label_name;  // Empty if the metric has no label.
  std::string label_value;
  double value = 0;
};

using EngineMetrics = std::vector<MetricSample>;

}  // namespace lede
