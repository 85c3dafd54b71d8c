#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "lede/v1/config.pb.h"

namespace lede {

// Replaces `message` with Protobuf text. An error gives name:line:column and the field.
absl::Status ParseTextFormat(absl::string_view name, absl::string_view text,
                             google::protobuf::Message& message);
absl::Status ReadTextFormatFile(const std::string& path, google::protobuf::Message& message);

// Whether the values make sense is for the engine to say.
absl::StatusOr<v1::Config> ReadConfigFile(const std::string& path);

}  // namespace lede
