#include "formats/date.h"

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/checks.h"
#include "base/status.h"

namespace lede {
namespace {

constexpr absl::string_view kDigits = "0123456789";
constexpr absl::string_view kLetters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
constexpr size_t kNone = absl::string_view::npos;
// The years 1 to 9999, as in a Timestamp.
constexpr absl::Time kFirstTime = absl::FromUnixSeconds(-62'135'596'800);
constexpr absl::Time kLastTime = absl::FromUnixSeconds(253'402'300'799);

// Abseil's %Z reads every name as UTC. These are RFC 822's, and others that have one meaning.
constexpr std::pair<absl::string_view, absl::string_view> kZoneOffsets[] = {
    {"Z", "Z"},     {"UT", "Z"},     {"UTC", "Z"},    {"GMT", "Z"},    {"EST", "-05"},
    {"EDT", "-04"}, {"CST", "-06"},  {"CDT", "-05"},  {"MST", "-07"},  {"MDT", "-06"},
    {"PST", "-08"}, {"PDT", "-07"},  {"CET", "+01"},  {"CEST", "+02"}, {"EET", "+02"},
    {"JST", "+09"}, {"EEST", "+03"}, {"AEST", "+10"}, {"AEDT", "+11"}};

// A date in capitals, less its weekday, with the format of all that follows the day.
struct Spelling {
  std::string text;
  std::string clock_format;
};

absl::Status NotADate(absl::string_view text) {
  return Invalid(Quote(text), " is not a date; write it like 2024-03-15T09:30:00Z");
}

absl::StatusOr<absl::Time> ParseUnixTime(absl::string_view text) {
  const size_t digits = std::min(text.find('.'), text.size());
  // Lengths at which each unit means 1973 to 2286, so the unit is never in doubt.
  for (const auto& [most_digits, unit] : {std::pair{10U, "s"}, {13U, "ms"}, {16U, "us"}}) {
    absl::Duration since_epoch;
    if ((digits == most_digits || digits + 1 == most_digits) &&
        absl::ParseDuration(absl::StrCat(text, unit), &since_epoch)) {
      return absl::UnixEpoch() + since_epoch;
    }
  }
  return Invalid(Quote(text), " is neither a date nor a Unix time after 1973; if a spreadsheet ",
                 "saved it, format the column like 2024-03-15 09:30:00");
}

absl::StatusOr<Spelling> Normalize(absl::string_view original) {
  Spelling spelling{absl::AsciiStrToUpper(original)};
  std::string& text = spelling.text;
  // Dropped unread, since feeds give the weekday in their own language.
  if (const size_t comma = text.find(','); comma < text.find_first_of(kDigits.data())) {
    text.erase(0, comma + 1);
  }
  std::replace(text.begin(), text.end(), ',', ' ');
  const size_t colon = text.find(':');
  if (colon == kNone) return spelling;

  const size_t before_hour = text.find_last_not_of(kDigits.data(), colon - 1);
  if (before_hour != kNone && text[before_hour] == 'T') text[before_hour] = ' ';
  const size_t clock_end = std::min(text.find_first_not_of("0123456789:.", colon), text.size());
  absl::string_view rest = absl::StripAsciiWhitespace(absl::string_view(text).substr(clock_end));
  const bool twelve_hour = absl::StartsWith(rest, "AM") || absl::StartsWith(rest, "PM");
  if (twelve_hour) rest = absl::StripAsciiWhitespace(rest.substr(2));
  spelling.clock_format = absl::StrCat(twelve_hour ? " %I:%M" : " %H:%M",
                                       text.find(':', colon + 1) < clock_end ? ":%E*S" : "",
                                       twelve_hour ? " %p" : "", rest.empty() ? "" : " %Ez");
  if (rest.empty() || rest.find_first_not_of(kLetters) != kNone) return spelling;
  for (const auto& [name, offset] : kZoneOffsets) {
    if (rest != name) continue;
    text.replace(text.size() - name.size(), name.size(), offset.data(), offset.size());
    return spelling;
  }
  return Invalid(Quote(original), " has a time zone that is unknown or has several meanings; ",
                 "give an offset such as +05:30");
}

std::optional<absl::Time> ParseAny(std::initializer_list<absl::string_view> day_formats,
                                   const Spelling& spelling, absl::TimeZone zone) {
  for (const absl::string_view day_format : day_formats) {
    absl::Time time;
    if (absl::ParseTime(absl::StrCat(day_format, spelling.clock_format), spelling.text, zone, &time,
                        nullptr) &&
        time >= kFirstTime && time <= kLastTime) {
      return time;
    }
  }
  return std::nullopt;
}

absl::StatusOr<absl::Time> ParseCalendarDate(absl::string_view text, const DateOptions& options) {
  using Order = DateOptions::Order;
  LEDE_ASSIGN_OR_RETURN(const Spelling spelling, Normalize(text));
  const auto parse = [&](std::initializer_list<absl::string_view> day_formats) {
    return ParseAny(day_formats, spelling, options.zone);
  };
  if (const auto time = parse({"%E4Y-%m-%d", "%E4Y/%m/%d", "%E4Y.%m.%d", "%d %b %E4Y", "%b %d %E4Y",
                               "%d-%b-%E4Y", "%d %b %y", "%d-%b-%y"})) {
    return *time;
  }
  const auto day_first = parse({"%d/%m/%E4Y", "%d-%m-%E4Y", "%d.%m.%E4Y", "%d/%m/%y", "%d.%m.%y"});
  const auto month_first = parse({"%m/%d/%E4Y", "%m-%d-%E4Y", "%m/%d/%y"});
  if (options.order == Order::kUnknown && day_first && month_first && day_first != month_first) {
    return Invalid(Quote(text), " could have the day or the month first; pass --date-order dmy ",
                   "or --date-order mdy");
  }
  if (day_first && options.order != Order::kMonthFirst) return *day_first;
  if (month_first && options.order != Order::kDayFirst) return *month_first;
  if (day_first || month_first) return Invalid(Quote(text), " does not fit the --date-order");
  return NotADate(text);
}

}  // namespace

absl::StatusOr<absl::Time> ParseDate(absl::string_view text, const DateOptions& options) {
  text = absl::StripAsciiWhitespace(text);
  // This also keeps out "infinite-future", which Abseil accepts in any format.
  if (text.find_first_of(kDigits) == kNone) return NotADate(text);
  const bool is_number =
      text.find_first_not_of("0123456789.") == kNone && text.find('.') == text.rfind('.');
  if (!is_number) return ParseCalendarDate(text, options);
  if (text.size() != 8 || absl::StrContains(text, '.')) return ParseUnixTime(text);
  const auto day = ParseAny(
      {"%E4Y-%m-%d"},
      {absl::StrCat(text.substr(0, 4), "-", text.substr(4, 2), "-", text.substr(6))}, options.zone);
  if (!day) return NotADate(text);
  return *day;
}

}  // namespace lede
