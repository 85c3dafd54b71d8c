#include "formats/date.h"

#include <string>

#include "gmock/gmock.h"

namespace lede {
namespace {

using testing::HasSubstr;

// The time in UTC, or the error.
std::string Read(absl::string_view text, const DateOptions& options = {}) {
  const absl::StatusOr<absl::Time> time = ParseDate(text, options);
  if (!time.ok()) return std::string(time.status().message());
  return absl::FormatTime("%Y-%m-%d %H:%M:%E*S", *time, absl::UTCTimeZone());
}

TEST(Date, ReadsUsualSpellingsOfOneMoment) {
  for (const char* text : {"2024-03-15T14:30:00Z",
                           "2024-03-15t14:30:00z",
                           " 2024-03-15 14:30 ",
                           "2024-03-15T20:00:00+05:30",
                           "2024-03-15 15:30:00 +0100",
                           "2024-03-15 14:30:00+00",
                           "2024-03-15 14:30:00 UTC",
                           "2024/03/15 14:30:00",
                           "Fri, 15 Mar 2024 14:30:00 GMT",
                           "Fri, 15 Mar 2024 09:30:00 EST",
                           "Fri, 15 Mar 24 07:30 PDT",
                           "ven, 15 mar 2024 15:30 CET",
                           "March 15, 2024 2:30 PM",
                           "Fri, Mar 15 2024 02:30:00 PM",
                           "15-Mar-2024 14:30",
                           "15/03/2024 14:30",
                           "3/15/2024 2:30:00 pm",
                           "15.03.2024 14:30",
                           "1710513000",
                           "1710513000.0",
                           "1710513000000",
                           "1710513000000000"}) {
    EXPECT_EQ(Read(text), "2024-03-15 14:30:00") << text;
  }
}

TEST(Date, ReadsDaysFractionsAndMidnight) {
  EXPECT_EQ(Read("2024-03-04"), "2024-03-04 00:00:00");
  EXPECT_EQ(Read("20240304"), "2024-03-04 00:00:00");
  EXPECT_EQ(Read("04.03.2024"), "2024-03-04 00:00:00");
  EXPECT_EQ(Read("4 Mar 2024 12:05 AM"), "2024-03-04 00:05:00");
  EXPECT_EQ(Read("2024-03-04T01:02:03.25Z"), "2024-03-04 01:02:03.25");
}

TEST(Date, NeedsTheOrderOnlyWhereItMatters) {
  EXPECT_THAT(Read("03/04/2024"), HasSubstr("--date-order dmy"));
  EXPECT_THAT(Read("3/4/24 10:00"), HasSubstr("--date-order dmy"));
  EXPECT_EQ(Read("04/04/2024"), "2024-04-04 00:00:00");
  EXPECT_EQ(Read("03/04/2024", {DateOptions::Order::kDayFirst}), "2024-04-03 00:00:00");
  EXPECT_EQ(Read("3/4/24", {DateOptions::Order::kMonthFirst}), "2024-03-04 00:00:00");
  EXPECT_THAT(Read("15/03/2024", {DateOptions::Order::kMonthFirst}), HasSubstr("does not fit"));
}

TEST(Date, AppliesTheZoneOnlyWithoutAnOffset) {
  const DateOptions options{.zone = absl::FixedTimeZone(2 * 3600)};
  EXPECT_EQ(Read("2024-03-15 14:30", options), "2024-03-15 12:30:00");
  EXPECT_EQ(Read("2024-03-15 14:30Z", options), "2024-03-15 14:30:00");
}

TEST(Date, RefusesWhatItWouldHaveToGuess) {
  EXPECT_THAT(Read("15 Mar 2024 14:30 IST"), HasSubstr("give an offset"));
  EXPECT_THAT(Read("45366.39"), HasSubstr("spreadsheet"));
  for (const char* text : {"", "soon", "infinite-future", "2024-02-30", "2024-03-15 25:00", ":1",
                           "0000-01-01", "2024-03-15 14:30 and on", "20241301"}) {
    EXPECT_THAT(Read(text), HasSubstr("is not a date")) << text;
  }
}

}  // namespace
}  // namespace lede
