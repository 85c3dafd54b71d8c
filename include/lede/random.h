#pragma once

#include <cstdint>

namespace lede {

// A small random number generator (SplitMix64) whose output depends on the seed alone, in every
// process. Not for secrets. Not thread-safe.
class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  // The generator for one of many independent streams under one seed.
  Random(uint64_t seed, uint64_t stream) : state_(Random(seed).Next() ^ Random(~stream).Next()) {}

  uint64_t Next() {
    uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  // Uniform on [0, bound).
  uint32_t Below(uint32_t bound) { return static_cast<uint32_t>(((Next() >> 32) * bound) >> 32); }

  // Uniform on [0, 1).
  double Uniform() { return static_cast<double>(Next() >> 11) * 0x1p-53; }

  // Standard normal.
  double Normal();

 private:
  uint64_t state_;
};

}  // namespace lede
