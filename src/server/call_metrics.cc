#include "server/call_metrics.h"

#include <prometheus/metric_family.h>

#include <limits>
#include <map>
#include <utility>

namespace lede {

CallRecorder::CallRecorder(std::string transport, std::string method)
    : transport_(std::move(transport)), method_(std::move(method)) {}

void CallRecorder::Record(absl::StatusCode code, Clock::time_point start) {
  const int64_t nanoseconds = std::chrono::nanoseconds(Clock::now() - start).count();
  size_t bucket = 0;
  while (bucket < kBucketMicroseconds.size() && nanoseconds > 1000 * kBucketMicroseconds[bucket]) {
    ++bucket;
  }
  calls_by_code_[static_cast<size_t>(code)].fetch_add(1, std::memory_order_relaxed);
  calls_by_latency_[bucket].fetch_add(1, std::memory_order_relaxed);
  nanoseconds_.fetch_add(nanoseconds, std::memory_order_relaxed);
}

CallRecorder& CallMetrics::NewRecorder(std::string transport, std::string method) {
  const absl::MutexLock lock(&mutex_);
  return recorders_.emplace_back(std::move(transport), std::move(method));
}

void CallMetrics::Collect(std::vector<prometheus::MetricFamily>& families) const {
  using Labels = std::vector<prometheus::ClientMetric::Label>;
  std::map<Labels, double> counts;
  std::map<Labels, prometheus::ClientMetric::Histogram> latencies;

  const absl::MutexLock lock(&mutex_);
  for (const CallRecorder& recorder : recorders_) {
    const Labels labels = {{"transport", recorder.transport_}, {"method", recorder.method_}};
    for (size_t index = 0; index < CallRecorder::kCodeCount; ++index) {
      const auto code = static_cast<absl::StatusCode>(index);
      const uint64_t count = recorder.calls_by_code_[index];
      if (count == 0 && code != absl::StatusCode::kOk) continue;
      counts[{labels[0], labels[1], {"code", absl::StatusCodeToString(code)}}] +=
          static_cast<double>(count);
    }

    prometheus::ClientMetric::Histogram& histogram = latencies[labels];
    histogram.bucket.resize(recorder.calls_by_latency_.size());
    uint64_t cumulative = 0;
    for (size_t i = 0; i < histogram.bucket.size(); ++i) {
      cumulative += recorder.calls_by_latency_[i];
      histogram.bucket[i].cumulative_count += cumulative;
      histogram.bucket[i].upper_bound =
          i < CallRecorder::kBucketMicroseconds.size()
              ? static_cast<double>(CallRecorder::kBucketMicroseconds[i]) / 1e6
              : std::numeric_limits<double>::infinity();
    }
    histogram.sample_count += cumulative;
    histogram.sample_sum += static_cast<double>(recorder.nanoseconds_) / 1e9;
  }

  families.push_back({"lede_calls_total",
                      "Calls answered. Each message on a stream counts as a call.",
                      prometheus::MetricType::Counter});
  for (const auto& [labels, count] : counts) {
    families.back().metric.push_back({.label = labels, .counter = {count}});
  }
  families.push_back({"lede_call_duration_seconds",
                      "Time from a request's arrival at a server thread to its encoded response.",
                      prometheus::MetricType::Histogram});
  for (const auto& [labels, histogram] : latencies) {
    families.back().metric.push_back({.label = labels, .histogram = histogram});
  }
}

}  // namespace lede
