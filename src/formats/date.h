#pragma once

#include <cstdint>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"

namespace lede {

// How to read what a date does not say itself.
struct DateOptions {
  enum class Order : uint8_t { kUnknown, kDayFirst, kMonthFirst };

  // Of a date such as 03/04/2024. While unknown, one that could be either is refused.
  Order order = Order::kUnknown;
  // Of a time with no offset.
  absl::TimeZone zone = absl::UTCTimeZone();
};

// Reads RFC 3339, RFC 822, Unix time and the spellings that spreadsheets save. An error quotes
// the text and says how to fix it.
absl::StatusOr<absl::Time> ParseDate(absl::string_view text, const DateOptions& options = {});

}  // namespace lede
