#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <mutex>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "base/hash.h"
#include "base/micros.h"
#include "journal/decision_id.h"

namespace lede {

// All that is needed to answer a request, again if need be.
struct Reply {
  struct Slot {
    ItemKey item;
    float ctr;
    float probability;
    bool has_variant;
  };

  DecisionRef decision;
  std::vector<Slot> slots;
  // About what the response takes.
  size_t bytes = 0;
  // If they were asked for, a serialized v1::Explanation for each slot.
  std::vector<std::string> explanations;
  // Of the slots that have one.
  std::vector<std::string> variant_ids;
};

// The replies to the last minute's requests that had a request_id. Past a bound on its memory, the
// oldest go early. Thread-safe.
class ReplyCache {
  struct Shard;

 public:
  static constexpr Micros kLife = kMinute;
  static constexpr size_t kDefaultMaxBytes = size_t{768} << 20;

  struct Entry {
    uint64_t request_id = 0;
    uint64_t content = 0;
    Micros time = 0;
    Reply reply;
  };

  // Holds off other requests with the same id while it lives.
  class Claim {
   public:
    // Null if the id is new.
    const Entry* earlier() const { return earlier_; }
    void Keep(uint64_t content, const Reply& reply);

    Claim(ReplyCache& cache, absl::string_view request_id, Micros now);

   private:
    void DropOldest();

    ReplyCache& cache_;
    uint64_t request_id_;
    Micros now_;
    Shard& shard_;
    std::lock_guard<std::mutex> lock_;
    const Entry* earlier_ = nullptr;
  };

  explicit ReplyCache(size_t max_bytes = kDefaultMaxBytes)
      : max_shard_bytes_(max_bytes / kShards) {}

  int64_t dropped_early() const { return dropped_early_; }

 private:
  static constexpr size_t kShards = 64;

  struct Shard {
    std::mutex mutex;
    std::deque<Entry> oldest_first;
    absl::flat_hash_map<uint64_t, const Entry*> by_id;
    size_t bytes = 0;
  };

  size_t max_shard_bytes_;
  std::vector<Shard> shards_ = std::vector<Shard>(kShards);
  std::atomic<int64_t> dropped_early_ = 0;
};

}  // namespace lede
