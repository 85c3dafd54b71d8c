#pragma once

#include <cstdint>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "google/protobuf/duration.pb.h"
#include "google/protobuf/timestamp.pb.h"

namespace lede {

// A time, in microseconds since 1970, or a duration.
using Micros = int64_t;

inline constexpr Micros kMillisecond = 1000;
inline constexpr Micros kSecond = 1000 * kMillisecond;
inline constexpr Micros kMinute = 60 * kSecond;
inline constexpr Micros kHour = 60 * kMinute;
inline constexpr Micros kDay = 24 * kHour;
// Beyond any valid time, with room to add or subtract another.
inline constexpr Micros kForever = Micros{1} << 61;

// Takes a valid Timestamp or Duration.
template <typename Time>
Micros ToMicros(const Time& time) {
  return time.seconds() * kSecond + time.nanos() / 1000;
}

inline double ToSeconds(Micros duration) { return static_cast<double>(duration) / kSecond; }

// What decay leaves after that long. Never quite 0, which keeps sums clear of denormal numbers.
double Remaining(Micros age, Micros half_life);

google::protobuf::Timestamp ToTimestamp(Micros time);

// Refuses a time outside the years 1 to 9999, naming `field`.
absl::Status CheckTime(absl::string_view field, const google::protobuf::Timestamp& time);

}  // namespace lede
