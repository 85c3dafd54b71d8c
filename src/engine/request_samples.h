#pragma once

#include <array>
#include <atomic>
#include <deque>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "base/checks.h"
#include "base/micros.h"
#include "lede/v1/recommender.pb.h"

namespace lede {

// Some of each module's latest requests, in memory only, to try changes on. Thread-safe.
class RequestSamples {
 public:
  // Keeps a few a second. `place` is as in ServedModule.
  void Offer(const v1::RecommendRequest& request, size_t place, Micros now) {
    if (std::abs(now - taken_at_[place].load(std::memory_order_relaxed)) >= kSpacing)
      Take(request, place, now);
  }

  // As dry runs, oldest first.
  std::vector<v1::RecommendRequest> Of(const std::string& module) const;
  // The commonest count, or 0.
  int UsualCount(const std::string& module) const;

 private:
  static constexpr Micros kSpacing = 100 * kMillisecond;

  void Take(const v1::RecommendRequest& request, size_t place, Micros now);

  std::array<std::atomic<Micros>, kMaxNames> taken_at_ = {};
  mutable std::mutex mutex_;
  std::map<std::string, std::deque<v1::RecommendRequest>> requests_;
};

}  // namespace lede
