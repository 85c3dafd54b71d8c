#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "base/micros.h"
#include "lede/stored/checkpoint.pb.h"
#include "retrieve/link.h"

namespace lede {

// For each node, decayed counts of the items that most often go with it, in bounded memory. Any
// thread may call the const methods while one other thread makes all the other calls.
class Graph {
 public:
  static constexpr size_t kMaxNodes = 100'000;

  struct Shape {
    // A node's counts are also scaled down to this total, so that a busy one follows change sooner.
    float window;
    // A count falls short by at most its node's total over this (Misra and Gries).
    size_t max_links;
  };

  Graph(Micros half_life, Shape shape) : half_life_(half_life), shape_(shape) {}

  // It holds for all the time since a node last changed.
  void set_half_life(Micros half_life) { half_life_.store(half_life, std::memory_order_relaxed); }

  // Appends up to `limit` of the node's links, heaviest first. Returns the total of all its counts.
  float Read(uint32_t node, Micros now, size_t limit, std::vector<Link>& links) const;

  // Fetches that many links of each of these nodes side by side, which is faster than in turn.
  void Prefetch(std::span<const Link> nodes, size_t limit) const;

  void Add(uint32_t node, std::span<const Link> links, Micros time);

  // Visits the nodes changed since the last call: a serialized stored::Node, or nothing if dropped.
  void Save(absl::FunctionRef<void(uint32_t, std::optional<std::string>)> visit);
  void Restore(uint32_t node, const stored::Node& stored);

 private:
  struct Node {
    Micros time = 0;
    float total = 0;
    bool is_saved = true;
    std::vector<Link> links;
  };
  struct alignas(64) Shard {
    mutable std::mutex mutex;
    absl::flat_hash_map<uint32_t, Node> nodes;
  };
  static constexpr size_t kShards = 32;

  Micros half_life() const { return half_life_.load(std::memory_order_relaxed); }
  void Count(Link link, Node& node) const;
  void DropLightestNodes(Micros now);

  std::atomic<Micros> half_life_;
  Shape shape_;
  std::vector<Shard> shards_ = std::vector<Shard>(kShards);
  size_t size_ = 0;
  std::vector<uint32_t> unsaved_;
};

}  // namespace lede
