#pragma once

#include <nghttp2/nghttp2.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace lede {

// One gRPC call. It must stay in place while it is open, and can then be started again.
struct Call {
  // Gets each reply, serialised. An error fails the connection.
  std::function<absl::Status(absl::string_view)> on_reply;
  bool open = false;

  // The connection's own.
  bool streaming = false;
  bool succeeded = false;
  int32_t stream_id = 0;
  std::string unsent;
  std::string unread;
};

// A gRPC client on bare HTTP/2, several times cheaper per call than the server that it loads.
// Any call that ends with a status other than OK fails the connection. Not thread-safe.
class Connection {
 public:
  // Connects to a port on 127.0.0.1.
  static absl::StatusOr<std::unique_ptr<Connection>> Open(uint16_t port);

  // Sends what is queued, waits up to `wait_ms` for input, and runs the handlers of what came.
  static absl::Status Exchange(std::span<const std::unique_ptr<Connection>> connections,
                               int wait_ms);

  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  // `method` is a path, such as "/lede.v1.Recommender/Recommend".
  void StartUnary(absl::string_view method, absl::string_view request, Call& call);
  void StartStream(absl::string_view method, Call& call);
  void Write(absl::string_view request, Call& stream);

 private:
  explicit Connection(int socket);

  void Start(absl::string_view method, Call& call);
  void Send();
  void Receive();
  void OnData(Call& call, absl::string_view data);

  int socket_;
  nghttp2_session* session_ = nullptr;
  std::string unsent_;
  std::string last_message_;  // The latest grpc-message trailer.
  absl::Status status_;
};

}  // namespace lede
