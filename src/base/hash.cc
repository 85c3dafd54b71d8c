#include "base/hash.h"

#include <xxhash.h>

#include "lede/random.h"

namespace lede {

uint64_t StableHash(absl::string_view bytes, uint64_t seed) {
  // XXH3 folds its seed into short inputs with little mixing, so that small seeds would collide.
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), Random(seed).Next());
}

}  // namespace lede
