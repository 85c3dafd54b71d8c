#include "server/logging.h"

#include <grpc/support/log.h>
#include <spdlog/formatter.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <memory>
#include <string>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/time/time.h"
#include "base/log.h"
#include "google/protobuf/stubs/logging.h"
#include "server/json_string.h"

namespace lede {
namespace {

std::string EscapeControls(absl::string_view text) {
  return absl::StrReplaceAll(absl::Utf8SafeCEscape(text),
                             {{"\\\\", "\\"}, {"\\\"", "\""}, {"\\'", "'"}});
}

class LineFormatter final : public spdlog::formatter {
 public:
  explicit LineFormatter(LoggingStyle format) : format_(format) {}

  void format(const spdlog::details::log_msg& entry, spdlog::memory_buf_t& out) override {
    const std::string time =
        absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", absl::FromChrono(entry.time), absl::UTCTimeZone());
    const char* level = spdlog::level::to_string_view(entry.level).data();
    const absl::string_view message(entry.payload.data(), entry.payload.size());
    out.append(format_ == LoggingStyle::kJson
                   ? absl::StrCat(R"({"time":")", time, R"(","level":")", level, R"(","message":)",
                                  JsonString(message), "}\n")
                   : absl::StrCat(time, " ", level, " ", EscapeControls(message), "\n"));
  }

  std::unique_ptr<spdlog::formatter> clone() const override {
    return std::make_unique<LineFormatter>(format_);
  }

 private:
  LoggingStyle format_;
};

void LogFromGrpc(gpr_log_func_args* entry) {
  const auto log = entry->severity == GPR_LOG_SEVERITY_ERROR ? LogWarning : LogInfo;
  log(absl::StrCat("gRPC: ", entry->message));
}

// Protobuf's lesser entries are about malformed requests, which get an error of their own and
// must not be able to fill the log.
void LogFromProtobuf(google::protobuf::LogLevel level, const char* /*file*/, int /*line*/,
                     const std::string& message) {
  if (level == google::protobuf::LOGLEVEL_FATAL) LogError("Protobuf: " + message);
}

}  // namespace

void SetUpLogging(LoggingStyle format) {
  auto logger =
      std::make_shared<spdlog::logger>("lede", std::make_shared<spdlog::sinks::stderr_sink_mt>());
  logger->set_formatter(std::make_unique<LineFormatter>(format));
  spdlog::set_default_logger(logger);
  gpr_set_log_function(LogFromGrpc);
  google::protobuf::SetLogHandler(LogFromProtobuf);
}

}  // namespace lede
