#pragma once

#include <functional>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "google/protobuf/descriptor.h"
#include "google/protobuf/message.h"

namespace lede {

class Engine;

// The largest request, as a gRPC message or an HTTP body.
inline constexpr int kMaxRequestBytes = 16 << 20;
// The most top-level fields in a gRPC message, or objects and lists in a JSON body. No valid
// request has so many, and since each costs hundreds of bytes once parsed, they are counted first.
inline constexpr size_t kMaxRequestParts = 100'000;
// How long a server that is shutting down waits for its clients.
inline constexpr absl::Duration kShutdownGrace = absl::Seconds(1);

// One method of the API: all that a transport knows of it. It is unary or streams both ways, and a
// stream gets one response per request.
struct Method {
  using Done = std::function<void(absl::Status)>;
  // The messages are of the descriptor's generated types, and live until `done` has run. That
  // happens exactly once, on any thread, and perhaps before the handler returns.
  using Handler = std::function<void(const google::protobuf::Message& request,
                                     google::protobuf::Message& response, Done done)>;

  const google::protobuf::MethodDescriptor* descriptor;
  Handler handler;
  // If set, it may be told of requests that the same thread is about to handle.
  std::function<void(std::span<const google::protobuf::Message* const>)> anticipate;
};

using MethodTable = std::vector<Method>;

// The method that takes `request`, among the services of the file that defines it.
const google::protobuf::MethodDescriptor* MethodTaking(const google::protobuf::Descriptor* request);

std::unique_ptr<google::protobuf::Message> NewMessage(const google::protobuf::Descriptor* type);

// Makes a table entry from `handler(const Request&, Response&, Method::Done)`.
template <typename Request, typename Response, typename Handler>
Method MakeMethod(Handler handler) {
  return {MethodTaking(Request::descriptor()),
          [handler = std::move(handler)](const google::protobuf::Message& request,
                                         google::protobuf::Message& response, Method::Done done) {
            handler(static_cast<const Request&>(request), static_cast<Response&>(response),
                    std::move(done));
          }};
}

// Every method of lede.v1, answered by `engine`.
MethodTable EngineMethods(Engine& engine);

}  // namespace lede
