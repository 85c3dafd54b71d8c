#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace lede::insight {

// With its 95% interval.
struct Estimate {
  double value = 0;
  double low = 0;
  double high = 0;
};

// A set of readers, as the smallest of their hashes (Bar-Yossef and others, 2002). It is exact
// until it is full, and the same whatever the order of adding and merging.
class Sketch {
 public:
  static constexpr size_t kSize = 2048;

  // Returns whether that changed it.
  bool Add(uint64_t hash) { return hash < limit_ && Insert(hash); }
  // Takes hashes in order.
  void Merge(std::span<const uint64_t> hashes);

  Estimate Count() const;
  Estimate CountShared(const Sketch& other) const;

  std::span<const uint64_t> hashes() const { return hashes_; }

 private:
  bool Insert(uint64_t hash);

  // Every hash of the set that is below this is here.
  uint64_t limit_ = UINT64_MAX;
  std::vector<uint64_t> hashes_;
};

}  // namespace lede::insight
