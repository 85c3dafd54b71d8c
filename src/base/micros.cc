#include "base/micros.h"

#include <algorithm>
#include <cmath>

#include "base/status.h"
#include "google/protobuf/util/time_util.h"

namespace lede {

double Remaining(Micros age, Micros half_life) {
  return std::exp2(-std::clamp(ToSeconds(age) / ToSeconds(half_life), 0.0, 40.0));
}

using google::protobuf::util::TimeUtil;

google::protobuf::Timestamp ToTimestamp(Micros time) {
  return TimeUtil::MicrosecondsToTimestamp(time);
}

absl::Status CheckTime(absl::string_view field, const google::protobuf::Timestamp& time) {
  if (time.seconds() < TimeUtil::kTimestampMinSeconds ||
      time.seconds() > TimeUtil::kTimestampMaxSeconds || time.nanos() < 0 ||
      time.nanos() > 999'999'999) {
    return Invalid(field, " is not a time in the years 1 to 9999: give seconds since 1970, not ",
                   "milliseconds, and nanos from 0 to 999999999");
  }
  return absl::OkStatus();
}

}  // namespace lede
