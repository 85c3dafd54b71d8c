#include "server/http_json.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "formats/json.h"
#include "server/json_string.h"

namespace lede {
namespace {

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
  return body.empty() ? absl::OkStatus() : ParseJson(body, request);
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
