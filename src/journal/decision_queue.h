#pragma once

#include <mutex>
#include <utility>

#include "journal/group.h"

namespace lede {

// The group that request threads add decisions to until it is committed. Thread-safe.
class DecisionQueue {
 public:
  explicit DecisionQueue(uint64_t first_group) : open_(first_group) {}

  // Returns kNowhere, and drops the decision, if the disk has fallen too far behind.
  Position Append(const stored::Record& decision) {
    const std::lock_guard lock(mutex_);
    if (open_.bytes() >= kMaxBytes || open_.pages().size() >= kMaxPages) return kNowhere;
    return open_.Append(decision);
  }

  // Hands over the open group, in which over half of the pages are still free, and opens the next.
  Group Rotate() {
    const std::lock_guard lock(mutex_);
    return std::exchange(open_, Group(open_.number() + 1));
  }

 private:
  static constexpr size_t kMaxBytes = size_t{64} << 20;
  static constexpr size_t kMaxPages = kMaxGroupPages / 4;

  std::mutex mutex_;
  Group open_;
};

}  // namespace lede
