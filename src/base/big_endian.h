#pragma once

#include <endian.h>

#include <cstdint>
#include <cstring>
#include <string>

#include "absl/strings/string_view.h"

namespace lede {

// Eight bytes that sort as the number does.
inline std::string ToBigEndian(uint64_t number) {
  number = htobe64(number);
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

// Reads the first eight bytes.
inline uint64_t FromBigEndian(absl::string_view bytes) {
  uint64_t number = 0;
  bytes.copy(reinterpret_cast<char*>(&number), sizeof number);
  return be64toh(number);
}

}  // namespace lede
