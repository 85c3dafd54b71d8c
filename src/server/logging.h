#pragma once

#include <cstdint>

namespace lede {

enum class LoggingStyle : uint8_t { kPlain, kJson };

// Sends spdlog's default logger, and the logs of gRPC and Protobuf, to standard error. An entry is
// one line whatever its text. Call it before any thread is started.
void SetUpLogging(LoggingStyle format);

}  // namespace lede
