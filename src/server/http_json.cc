#include "server/http_json.h"

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "base/checks.h"
#include "base/status.h"
#include "formats/json.h"
#include "server/json_string.h"
#include "server/method.h"

namespace lede {
namespace {

size_t CountObjectsAndLists(absl::string_view json) {
  size_t count = 0;
  char open_quote = 0;  // Protobuf's parser takes single quotes too.
  for (size_t i = 0; i < json.size(); ++i) {
    if (open_quote == 0) {
      if (json[i] == '{' || json[i] == '[') ++count;
      if (json[i] == '"' || json[i] == '\'') open_quote = json[i];
    } else if (json[i] == '\\') {
      ++i;
    } else if (json[i] == open_quote) {
      open_quote = 0;
    }
  }
  return count;
}

// As google/rpc/code.proto has it.
unsigned HttpStatus(absl::StatusCode code) {
  using enum absl::StatusCode;
  switch (code) {
    case kInvalidArgument:
    case kFailedPrecondition:
    case kOutOfRange:
      return 400;
    case kUnauthenticated:
      return 401;
    case kPermissionDenied:
      return 403;
    case kNotFound:
      return 404;
    case kAlreadyExists:
    case kAborted:
      return 409;
    case kResourceExhausted:
      return 429;
    case kCancelled:
      return 499;
    case kUnimplemented:
      return 501;
    case kUnavailable:
      return 503;
    case kDeadlineExceeded:
      return 504;
    default:
      return 500;
  }
}

}  // namespace

std::string HttpPath(const google::protobuf::MethodDescriptor& method) {
  std::string path = "/v1/";
  for (const char letter : method.name()) {
    if (absl::ascii_isupper(letter) && path.back() != '/') path += '_';
    path += absl::ascii_tolower(letter);
  }
  return path;
}

absl::Status ParseJsonRequest(absl::string_view body, google::protobuf::Message& request) {
  absl::ConsumePrefix(&body, "\xEF\xBB\xBF");
  if (body.empty()) return absl::OkStatus();
  if (CountObjectsAndLists(body) > kMaxRequestParts) {
    return Invalid("the body has over ", kMaxRequestParts, " JSON objects and lists; send at most ",
                   kMaxEntries, " entries at a time");
  }
  const absl::Status status = ParseJson(body, request);
  if (status.ok()) return absl::OkStatus();
  return Invalid(status.message(), " (send a ", request.GetTypeName(), ")");
}

HttpReply JsonReply(const google::protobuf::Message& response) {
  return {200, ToJson(response, JsonZeros::kPrint) + '\n'};
}

HttpReply ErrorReply(const absl::Status& error) {
  return ErrorReply(error, HttpStatus(error.code()));
}

HttpReply ErrorReply(const absl::Status& error, unsigned http_status) {
  return {http_status, absl::StrCat(R"({"error":{"code":)", error.raw_code(), R"(,"status":")",
                                    absl::StatusCodeToString(error.code()), R"(","message":)",
                                    JsonString(error.message()), "}}\n")};
}

}  // namespace lede
