#pragma once

#include <algorithm>
#include <charconv>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "google/protobuf/timestamp.pb.h"

namespace lede {

// The shortest text that reads back as the same number.
template <typename Number>
void AppendNumber(std::string& text, Number number) {
  char digits[32];
  text.append(digits, std::to_chars(digits, digits + sizeof digits, number).ptr);
}

// RFC 3339 in UTC, always with six decimals, since pandas wants one form for a whole column.
std::string FormatTimestamp(const google::protobuf::Timestamp& time);

// Builds JSON left to right, and supplies the commas. For files of millions of lines, where
// Protobuf's printer would take most of the time.
class JsonText {
 public:
  JsonText& Open(char bracket) {
    Separate().text_ += bracket;
    follows_value_ = false;
    return *this;
  }
  JsonText& Close(char bracket) {
    text_ += bracket;
    follows_value_ = true;
    return *this;
  }
  JsonText& Key(absl::string_view name) {
    Value(name).text_ += ':';
    follows_value_ = false;
    return *this;
  }
  // Text is UTF-8, and numbers are finite.
  JsonText& Value(absl::string_view text);
  template <typename Number>
  requires std::is_arithmetic_v<Number> JsonText& Value(Number number) {
    if constexpr (std::is_same_v<Number, bool>) {
      Separate().text_ += number ? "true" : "false";
    } else {
      AppendNumber(Separate().text_, number);
    }
    return *this;
  }
  template <typename Values>
  JsonText& Array(const Values& values) {
    Open('[');
    for (const auto& value : values) Value(value);
    return Close(']');
  }
  // Leaves out an empty string.
  JsonText& Text(absl::string_view name, absl::string_view text) {
    return text.empty() ? *this : Key(name).Value(text);
  }

  const std::string& text() const { return text_; }
  const std::string& Line() { return text_ += '\n'; }
  JsonText& Clear() {
    text_.clear();
    follows_value_ = false;
    return *this;
  }

 private:
  JsonText& Separate() {
    if (follows_value_) text_ += ',';
    follows_value_ = true;
    return *this;
  }

  std::string text_;
  bool follows_value_ = false;
};

// A Protobuf map's entries by name, so that the same message always gives the same text.
template <typename Map>
auto SortedEntries(const Map& map) {
  std::vector<const typename Map::value_type*> entries;
  entries.reserve(map.size());
  for (const auto& entry : map) entries.push_back(&entry);
  std::ranges::sort(
      entries, {}, [](const auto* entry) -> const auto& { return entry->first; });
  return entries;
}

}  // namespace lede
