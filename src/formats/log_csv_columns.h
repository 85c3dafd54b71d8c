#pragma once

#include <functional>
#include <optional>
#include <string>

#include "formats/date.h"
#include "lede/v1/log.pb.h"

namespace lede {

// How to read one column of a log in CSV.
struct LogColumn {
  // Takes a cell that is not empty.
  using Setter =
      std::function<absl::Status(absl::string_view, v1::LoggedDecision&, v1::LoggedSlot&)>;

  Setter set;
  bool is_shared = false;  // The same in all of a decision's rows.
  bool is_named = false;   // Its heading is a prefix and a name, as in user_feature_city.
};

// Nothing, for a column that is not read.
std::optional<LogColumn> LogColumnOf(const std::string& heading, const DateOptions& dates);

}  // namespace lede
