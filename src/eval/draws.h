#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

#include "base/micros.h"
#include "lede/random.h"

// What the parts of a simulated world share: its random streams, and its units.
namespace lede {

// Each has its own generator, so that no part's draws shift another's.
enum class Stream : uint8_t { kEffects, kStories, kReaders, kVisits, kWebhooks };

inline Random RandomFor(uint64_t seed, Stream stream) {
  // The engine numbers its own streams from 0, under the same seed.
  return {~seed, static_cast<uint64_t>(stream)};
}

inline bool Happens(double chance, Random& random) { return random.Uniform() < chance; }

inline double DrawExponential(Random& random) { return -std::log(1 - random.Uniform()); }

inline std::vector<float> DrawNormals(size_t count, double spread, Random& random) {
  std::vector<float> values(count);
  for (float& value : values) value = static_cast<float>(spread * random.Normal());
  return values;
}

inline Micros FromSeconds(double seconds) { return std::llround(seconds * kSecond); }
inline Micros FromHours(double hours) { return FromSeconds(3600 * hours); }
inline double ToHours(Micros duration) { return ToSeconds(duration) / 3600; }

}  // namespace lede
