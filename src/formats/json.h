#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "google/protobuf/message.h"
#include "google/protobuf/struct.pb.h"

namespace lede {

// Replaces `message`, which is a google.protobuf.Value for JSON of unknown shape.
absl::Status ParseJson(absl::string_view text, google::protobuf::Message& message);

// One line in snake_case. The HTTP API prints zeros; a row of a file does not.
enum class JsonZeros : bool { kOmit, kPrint };
std::string ToJson(const google::protobuf::Message& message, JsonZeros zeros);

// A string as it is, and any other value as JSON. Refuses a number too long to be read exactly.
absl::StatusOr<std::string> JsonAsText(const google::protobuf::Value& value);

}  // namespace lede
