#include "formats/json.h"

#include <cmath>
#include <cstdint>

#include "absl/strings/str_replace.h"
#include "base/checks.h"
#include "base/status.h"
#include "google/protobuf/util/json_util.h"

namespace lede {

absl::Status ParseJson(absl::string_view text, google::protobuf::Message& message) {
  const auto status =
      google::protobuf::util::JsonStringToMessage({text.data(), text.size()}, &message);
  if (status.ok()) return absl::OkStatus();
  // Protobuf gives the cause, an excerpt and a caret, each on a line.
  const std::string error(status.message());
  const std::string cause = error.substr(0, error.rfind('\n'));
  return Invalid("not valid JSON: ", absl::StrReplaceAll(Truncate(cause, 300), {{"\n", " "}}));
}

std::string ToJson(const google::protobuf::Message& message, JsonZeros zeros) {
  google::protobuf::util::JsonPrintOptions options;
  options.preserve_proto_field_names = true;
  options.always_print_primitive_fields = zeros == JsonZeros::kPrint;
  std::string json;
  // Fails only on a time outside the years 1 to 9999, which no reader or reply produces.
  google::protobuf::util::MessageToJsonString(message, &json, options);
  return json;
}

absl::StatusOr<std::string> JsonAsText(const google::protobuf::Value& value) {
  if (value.has_string_value()) return value.string_value();
  if (value.has_number_value()) {
    const double number = value.number_value();
    if (std::abs(number) >= 0x1p53) {
      return Invalid("the number has too many digits to be read exactly; put it in quote marks");
    }
    if (number == std::trunc(number)) return absl::StrCat(static_cast<int64_t>(number));
  }
  return ToJson(value, JsonZeros::kOmit);
}

}  // namespace lede
