#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "base/copy_on_write.h"

namespace lede {

// A hash map in shards, so that a copy costs nothing and an edit after it copies only one shard.
template <typename Map, size_t kShardSize = 2048>
class SharedMap {
 public:
  using Key = typename Map::key_type;
  using Value = typename Map::mapped_type;

  SharedMap() { shards_.Edit().resize(1); }

  size_t size() const { return size_; }

  // Null if it is not there. Takes whatever the map can be searched by.
  const Value* Find(const auto& key) const {
    const Map& shard = *(*shards_)[ShardOf(key)];
    const auto entry = shard.find(key);
    return entry == shard.end() ? nullptr : &entry->second;
  }

  void Prefetch(Key key) const { (*shards_)[ShardOf(key)]->prefetch(key); }

  // Adds it if need be.
  Value& Edit(Key key) {
    if (size_ > kShardSize * (mask_ + 1)) Split();
    const auto [entry, is_new] = shards_.Edit()[ShardOf(key)].Edit().try_emplace(key);
    size_ += is_new;
    return entry->second;
  }

  void Erase(Key key) { size_ -= shards_.Edit()[ShardOf(key)].Edit().erase(key); }

  // Calls visit(key, value), in no fixed order.
  void Visit(const auto& visit) const {
    for (const auto& shard : *shards_) {
      for (const auto& [key, value] : *shard) visit(key, value);
    }
  }

 private:
  size_t ShardOf(const auto& key) const {
    return (typename Map::hasher()(key) * uint64_t{0x9e3779b97f4a7c15} >> 40) & mask_;
  }

  void Split() {
    SharedMap larger;
    larger.mask_ = 4 * mask_ + 3;
    larger.shards_.Edit().resize(larger.mask_ + 1);
    Visit([&](Key key, const Value& value) { larger.Edit(key) = value; });
    *this = std::move(larger);
  }

  CopyOnWrite<std::vector<CopyOnWrite<Map>>> shards_;
  size_t mask_ = 0;
  size_t size_ = 0;
};

}  // namespace lede
