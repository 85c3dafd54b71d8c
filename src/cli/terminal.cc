#include "cli/terminal.h"

#include <algorithm>
#include <clocale>
#include <cwchar>
#include <cwctype>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/time/time.h"

namespace lede {
namespace {

struct Shown {
  std::string text;
  size_t width = 0;
};

bool OverridesDirection(wchar_t c) {
  return (c >= 0x202A && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069);
}

Shown Show(absl::string_view text) {
  // The API's text is UTF-8 whatever the user's locale.
  static const auto utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const auto previous = uselocale(utf8);
  Shown shown;
  while (!text.empty()) {
    wchar_t c = 0;
    std::mbstate_t state{};
    size_t bytes = std::mbrtowc(&c, text.data(), text.size(), &state);
    if (bytes == 0 || bytes > text.size()) bytes = 1;
    if (std::iswcntrl(c) != 0 || OverridesDirection(c)) {
      shown.text += absl::ascii_isspace(text.front()) ? " " : "\uFFFD";
      ++shown.width;
    } else {
      shown.text.append(text.data(), bytes);
      shown.width += std::abs(wcwidth(c));
    }
    text.remove_prefix(bytes);
  }
  uselocale(previous);
  return shown;
}

}  // namespace

std::string Printable(absl::string_view text) { return Show(text).text; }

absl::Status Printable(const absl::Status& status) {
  return {status.code(), Printable(status.message())};
}

std::string FormatMinute(const google::protobuf::Timestamp& time) {
  return absl::FormatTime("%Y-%m-%d %H:%M UTC", absl::FromUnixSeconds(time.seconds()),
                          absl::UTCTimeZone());
}

std::string FormatTable(const std::vector<TextColumn>& columns,
                        std::vector<std::vector<std::string>> rows) {
  rows.emplace(rows.begin());
  for (const TextColumn& column : columns) rows.front().push_back(column.heading);
  std::vector<size_t> widths(columns.size());
  for (const auto& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], Show(row[i]).width);
  }
  std::string table;
  for (const auto& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      const Shown cell = Show(row[i]);
      const std::string padding(widths[i] - cell.width, ' ');
      const bool right = columns[i].align == TextColumn::Align::kRight;
      absl::StrAppend(&line, right ? padding : "", cell.text, right ? "" : padding, "  ");
    }
    absl::StrAppend(&table, absl::StripTrailingAsciiWhitespace(line), "\n");
  }
  return table;
}

}  // namespace lede
