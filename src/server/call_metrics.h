#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"

namespace prometheus {
struct MetricFamily;
}

namespace lede {

// The outcomes and latencies of one method's calls through one transport. Thread-safe and free of
// locks. Threads that each take their own share no cache line either.
class alignas(64) CallRecorder {
 public:
  using Clock = std::chrono::steady_clock;

  CallRecorder(std::string transport, std::string method);

  // Counts a call that began at `start` and ends now.
  void Record(absl::StatusCode code, Clock::time_point start);

 private:
  friend class CallMetrics;

  static constexpr size_t kCodeCount = static_cast<size_t>(absl::StatusCode::kUnauthenticated) + 1;
  static constexpr std::array<int64_t, 16> kBucketMicroseconds = {
      10,    25,     50,     100,    250,     500,     1'000,     2'500,
      5'000, 10'000, 25'000, 50'000, 100'000, 250'000, 1'000'000, 5'000'000};

  const std::string transport_;
  const std::string method_;
  std::array<std::atomic<uint64_t>, kCodeCount> calls_by_code_{};
  std::array<std::atomic<uint64_t>, kBucketMicroseconds.size() + 1> calls_by_latency_{};
  std::atomic<uint64_t> nanoseconds_{0};
};

// Hands out recorders, and sums them when scraped. Thread-safe.
class CallMetrics {
 public:
  // The recorder lives as long as this object.
  CallRecorder& NewRecorder(std::string transport, std::string method);

  void Collect(std::vector<prometheus::MetricFamily>& families) const;

 private:
  mutable absl::Mutex mutex_;
  std::deque<CallRecorder> recorders_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace lede
