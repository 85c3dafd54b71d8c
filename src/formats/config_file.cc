#include "formats/config_file.h"

#include <memory>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "base/status.h"
#include "formats/input.h"
#include "google/protobuf/io/tokenizer.h"
#include "google/protobuf/text_format.h"

namespace lede {
namespace {

// Keeps the first error. Protobuf names the field only in some, so the line is quoted too.
class FirstError : public google::protobuf::io::ErrorCollector {
 public:
  explicit FirstError(absl::string_view text) : text_(text) {}

  void AddError(int line, int column, const std::string& message) override {
    if (!description_.empty()) return;
    description_ = absl::StrCat(line + 1, ":", column + 1, ": ", message);
    const std::vector<absl::string_view> lines = absl::StrSplit(text_, '\n');
    if (line < 0 || static_cast<size_t>(line) >= lines.size()) return;
    const absl::string_view quoted = absl::StripAsciiWhitespace(lines[line]).substr(0, 200);
    if (!quoted.empty()) absl::StrAppend(&description_, " (at `", quoted, "`)");
  }

  const std::string& description() const { return description_; }

 private:
  absl::string_view text_;
  std::string description_;
};

absl::StatusOr<std::string> ReadWhole(const std::string& path) {
  LEDE_ASSIGN_OR_RETURN(const std::unique_ptr<Input> input, Input::Open(path));
  return input->ReadAll();
}

}  // namespace

absl::Status ParseTextFormat(absl::string_view name, absl::string_view text,
                             google::protobuf::Message& message) {
  FirstError error(text);
  google::protobuf::TextFormat::Parser parser;
  parser.RecordErrorsTo(&error);
  if (parser.ParseFromString(std::string(text), &message)) return absl::OkStatus();
  return Invalid(name, ":", error.description());
}

absl::Status ReadTextFormatFile(const std::string& path, google::protobuf::Message& message) {
  const absl::StatusOr<std::string> text = ReadWhole(path);
  if (!text.ok()) {
    return absl::Status(text.status().code(), absl::StrCat(path, ": ", text.status().message()));
  }
  return ParseTextFormat(path, *text, message);
}

absl::StatusOr<v1::Config> ReadConfigFile(const std::string& path) {
  v1::Config config;
  LEDE_RETURN_IF_ERROR(ReadTextFormatFile(path, config));
  return config;
}

}  // namespace lede
