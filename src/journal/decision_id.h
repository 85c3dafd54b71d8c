#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "base/micros.h"
#include "journal/group.h"

namespace lede {

// What a decision id says. A crash can leave a position to be used again, so the stamp, taken
// from the decision's time, must match too.
struct DecisionRef {
  Position position = 0;
  uint16_t stamp = 0;

  static uint16_t StampOf(Micros time) { return static_cast<uint16_t>(time); }
};

// Turns references into ids that reveal nothing and cannot be made without the key: one AES block
// that holds the reference and 48 zero bits, in URL-safe Base64. Thread-safe.
class DecisionIds {
 public:
  // A key from the system's secure generator or, for a repeatable run, from a seed.
  static std::string NewKey(std::optional<uint64_t> seed);
  static constexpr size_t kKeyBytes = 16;

  explicit DecisionIds(std::string key) : key_(std::move(key)) {}

  void Encode(DecisionRef reference, std::string& id) const;

  // Nothing, unless `id` is exactly as Encode wrote it under this key.
  std::optional<DecisionRef> Decode(absl::string_view id) const;

 private:
  std::string key_;
};

}  // namespace lede
