#pragma once

#include <cstdint>

#include "absl/container/flat_hash_map.h"
#include "base/hash.h"

namespace lede {

// The top bits of an ItemKey, for where space matters more than a rare mix-up.
struct ShortKey {
  static constexpr int kBits = 28;
  static ShortKey Of(ItemKey item) { return {static_cast<uint32_t>(item >> (64 - kBits))}; }

  uint32_t bits;
};

// Both the hash and the equality of an ItemMap.
struct ByItem {
  using is_transparent = void;
  size_t operator()(ShortKey item) const { return item.bits; }
  size_t operator()(ItemKey item) const { return ShortKey::Of(item).bits; }
  bool operator()(ItemKey a, ItemKey b) const { return a == b; }
  bool operator()(ItemKey a, ShortKey b) const { return ShortKey::Of(a).bits == b.bits; }
};

// A map by ItemKey that can also be searched by ShortKey.
template <typename Value>
using ItemMap = absl::flat_hash_map<ItemKey, Value, ByItem, ByItem>;

}  // namespace lede
