#include "formats/json_text.h"

#include "absl/strings/str_format.h"
#include "absl/time/time.h"
#include "base/micros.h"

namespace lede {

std::string FormatTimestamp(const google::protobuf::Timestamp& time) {
  return absl::FormatTime("%Y-%m-%d%ET%H:%M:%E6SZ", absl::FromUnixMicros(ToMicros(time)),
                          absl::UTCTimeZone());
}

JsonText& JsonText::Value(absl::string_view text) {
  const auto is_special = [](unsigned char c) { return c < ' ' || c == '"' || c == '\\'; };
  Separate().text_ += '"';
  for (const char* next = text.begin(); next != text.end(); ++next) {
    const char* special = std::find_if(next, text.end(), is_special);
    text_.append(next, special - next);
    if ((next = special) == text.end()) break;
    text_ += *next < ' ' ? absl::StrFormat("\\u%04x", *next) : std::string{'\\', *next};
  }
  text_ += '"';
  return *this;
}

}  // namespace lede
