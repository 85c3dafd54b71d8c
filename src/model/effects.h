#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "base/micros.h"
#include "catalog/activity.h"

// What moves the log-odds of a click alike for all of a module's items. Each family of effects has
// a number for each of its levels, and a showing is at one level of each. A slot decides whether an
// item is seen at all, so its number is the logarithm of a factor on the chance itself.
namespace lede {

enum Family : uint8_t { kSlot, kAge, kHourOfDay, kShown, kReadBefore, kTaste, kFamilyCount };

inline constexpr std::array<int, kFamilyCount + 1> kFirstLevel = {0, 32, 56, 68, 76, 78, 94};
// Of a family that a showing says nothing of. Its effect is always 0.
inline constexpr uint8_t kNoLevel = kFirstLevel.back();
inline constexpr int kLevelCount = 96;

using Effects = std::array<float, kLevelCount>;
using Levels = std::array<uint8_t, kFamilyCount>;

// A step past either end of a family counts as that end.
inline uint8_t LevelOf(Family family, int64_t step) {
  return std::clamp<int64_t>(kFirstLevel[family] + step, kFirstLevel[family],
                             kFirstLevel[family + 1] - 1);
}

// Two steps for each doubling of the age plus a quarter of an hour.
inline uint8_t AgeLevel(Micros age) {
  const float quarters =
      1 + static_cast<float>(std::max<Micros>(age, 0)) / static_cast<float>(15 * kMinute);
  return LevelOf(kAge, (std::bit_cast<int>(quarters * quarters) - std::bit_cast<int>(1.0F)) >> 23);
}

inline uint8_t HourLevel(Micros time) {
  return LevelOf(kHourOfDay, (time % kDay + kDay) % kDay / (2 * kHour));
}

inline uint8_t TasteLevel(int taste) { return LevelOf(kTaste, taste - Standing::kLeastTaste); }

}  // namespace lede
