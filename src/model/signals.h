#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "absl/strings/string_view.h"
#include "lede/v1/config.pb.h"

// A signal is a number from 0 up that one request finds for one item. Its weight, which all of a
// module's items share, turns that into log-odds.
namespace lede {

inline constexpr int kSignalCount = v1::Signal_ARRAYSIZE;

// By v1::Signal.
using SignalWeights = std::array<float, kSignalCount>;

// The signals of one showing, as the journal has them.
struct PackedSignals {
  static constexpr float kUnit = 1.0F / 16;
  static char Pack(float value) {
    return static_cast<char>(static_cast<int>(std::min(value / kUnit + 0.5F, 255.0F)));
  }

  // Those of one slot, out of a decision's.
  PackedSignals OfSlot(size_t slot) const {
    const auto count = static_cast<size_t>(std::popcount(mask));
    return {mask, bytes.substr(slot * count, count)};
  }

  // Calls visit(signal, value) for each that is not zero, in order.
  void Visit(const auto& visit) const {
    uint32_t left = mask;
    for (const char byte : bytes) {
      if (byte != 0)
        visit(std::countr_zero(left), kUnit * static_cast<float>(static_cast<uint8_t>(byte)));
      left &= left - 1;
    }
  }

  uint32_t mask = 0;
  absl::string_view bytes;
};

}  // namespace lede
