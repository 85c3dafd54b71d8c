#include "base/checks.h"

#include <cmath>

#include "absl/strings/escaping.h"
#include "base/status.h"

namespace lede {
namespace {

// Leaves room for sums and differences in a float.
constexpr double kMaxMagnitude = 1e30;

bool IsUsable(double number) { return std::abs(number) <= kMaxMagnitude; }

}  // namespace

absl::string_view Truncate(absl::string_view text, size_t max_bytes) {
  if (text.size() <= max_bytes) return text;
  while (max_bytes > 0 && (text[max_bytes] & 0xc0) == 0x80) --max_bytes;
  return text.substr(0, max_bytes);
}

std::string Quote(absl::string_view text) {
  const absl::string_view start = Truncate(text, 80);
  return absl::StrCat("\"", absl::Utf8SafeCEscape(start), start == text ? "\"" : "...\"");
}

absl::Status CheckCount(absl::string_view field, size_t count, size_t limit) {
  if (count <= limit) return absl::OkStatus();
  return Invalid(field, " has ", count, " entries: send at most ", limit);
}

absl::Status CheckOptionalId(absl::string_view field, absl::string_view id) {
  if (id.size() <= kMaxIdBytes) return absl::OkStatus();
  return Invalid(field, " is ", id.size(), " bytes long: shorten it to at most ", kMaxIdBytes);
}

absl::Status CheckId(absl::string_view field, absl::string_view id) {
  if (id.empty()) return Invalid(field, " is empty: give 1 to ", kMaxIdBytes, " bytes of text");
  return CheckOptionalId(field, id);
}

absl::Status CheckIds(absl::string_view field, const Strings& ids, size_t limit) {
  LEDE_RETURN_IF_ERROR(CheckCount(field, ids.size(), limit));
  for (int i = 0; i < ids.size(); ++i) {
    if (!CheckId(field, ids[i]).ok()) return CheckId(absl::StrCat(field, "[", i, "]"), ids[i]);
  }
  return absl::OkStatus();
}

absl::Status CheckAttributes(absl::string_view field, const Attributes& attributes) {
  LEDE_RETURN_IF_ERROR(CheckCount(field, attributes.size(), kMaxAttributes));
  for (const auto& [name, value] : attributes) {
    if (!CheckId(field, name).ok()) return CheckId(absl::StrCat("a name in ", field), name);
    if (value.size() > kMaxAttributeValueBytes) {
      return Invalid(field, "[", Quote(name), "] is ", value.size(),
                     " bytes long: shorten it to at most ", kMaxAttributeValueBytes);
    }
  }
  return absl::OkStatus();
}

absl::Status CheckNumber(absl::string_view field, double number) {
  if (IsUsable(number)) return absl::OkStatus();
  return Invalid(field, " is ", number, ": give a finite number, at most ", kMaxMagnitude,
                 " in size");
}

absl::Status CheckVector(absl::string_view field,
                         const google::protobuf::RepeatedField<float>& vector, int width,
                         absl::string_view setting) {
  if (!vector.empty() && vector.size() != width) {
    return Invalid(field, " has ", vector.size(), " numbers, but the config's ", setting, " is ",
                   width, ": make the two agree");
  }
  for (int i = 0; i < vector.size(); ++i) {
    if (!IsUsable(vector[i])) return CheckNumber(absl::StrCat(field, "[", i, "]"), vector[i]);
  }
  return absl::OkStatus();
}

absl::Status CheckFeatures(const google::protobuf::Map<std::string, double>& features) {
  LEDE_RETURN_IF_ERROR(CheckCount("features", features.size(), kMaxNames));
  for (const auto& [name, value] : features) {
    LEDE_RETURN_IF_ERROR(CheckId("a name in features", name));
    if (!CheckNumber("", value).ok()) {
      return CheckNumber(absl::StrCat("features[", Quote(name), "]"), value);
    }
  }
  return absl::OkStatus();
}

}  // namespace lede
