#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "google/protobuf/timestamp.pb.h"

namespace lede {

// Text that cannot act on a terminal: line breaks and tabs become spaces, and other control
// characters, overrides of direction and stray bytes become U+FFFD.
std::string Printable(absl::string_view text);
absl::Status Printable(const absl::Status& status);

// Such as "2025-01-06 09:30 UTC".
std::string FormatMinute(const google::protobuf::Timestamp& time);

struct TextColumn {
  enum class Align : bool { kLeft, kRight };

  std::string heading;
  Align align = Align::kLeft;
};

// Lines with the headings and then the rows, made printable and aligned by their width on screen.
std::string FormatTable(const std::vector<TextColumn>& columns,
                        std::vector<std::vector<std::string>> rows);

}  // namespace lede
