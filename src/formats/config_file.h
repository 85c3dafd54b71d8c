#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "lede/v1/config.pb.h"

namespace lede {

// Reads a config in Protobuf text format. An error gives file:line:column and the field. Whether
// the values make sense is for the engine to say.
absl::StatusOr<v1::Config> ReadConfigFile(const std::string& path);

}  // namespace lede
