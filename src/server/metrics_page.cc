#include "server/metrics_page.h"

#include <prometheus/text_serializer.h>

#include <vector>

namespace lede {

std::string MetricsPage(const EngineMetrics& samples, const CallMetrics& calls) {
  std::vector<prometheus::MetricFamily> families;
  for (const MetricSample& sample : samples) {
    if (families.empty() || families.back().name != sample.name) {
      families.push_back({sample.name, sample.help,
                          sample.kind == MetricSample::Kind::kCounter
                              ? prometheus::MetricType::Counter
                              : prometheus::MetricType::Gauge});
    }
    prometheus::ClientMetric& metric = families.back().metric.emplace_back();
    metric.counter.value = metric.gauge.value = sample.value;
    if (!sample.label_name.empty()) metric.label = {{sample.label_name, sample.label_value}};
  }
  calls.Collect(families);
  return prometheus::TextSerializer().Serialize(families);
}

}  // namespace lede
