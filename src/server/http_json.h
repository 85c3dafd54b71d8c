#pragma once

#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "google/protobuf/message.h"

namespace lede {

struct HttpReply {
  unsigned status = 200;
  std::string body;
  const char* content_type = "application/json";
  std::vector<std::pair<const char*, const char*>> headers;  // Any others.
};

// "/v1/batch_recommend" for BatchRecommend.
std::string HttpPath(const google::protobuf::MethodDescriptor& method);

// Reads a request from JSON, refusing unknown fields. No body at all is an empty request.
absl::Status ParseJsonRequest(absl::string_view body, google::protobuf::Message& request);

// The response in JSON, with snake_case names and zeros printed.
HttpReply JsonReply(const google::protobuf::Message& response);

// {"error": {"code", "status", "message"}}, under the HTTP status that stands for the error's code
// unless another is given.
HttpReply ErrorReply(const absl::Status& error);
HttpReply ErrorReply(const absl::Status& error, unsigned http_status);

}  // namespace lede
