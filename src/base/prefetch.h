#pragma once

#include <span>

namespace lede {

// Starts bringing the values from memory, so that the waits for several such can overlap.
template <typename T>
void Prefetch(std::span<const T> values) {
  const auto* bytes = reinterpret_cast<const char*>(values.data());
  for (size_t at = 0; at < values.size_bytes(); at += 64) __builtin_prefetch(bytes + at);
}

}  // namespace lede
