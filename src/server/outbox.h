#pragma once

#include <grpcpp/server_context.h>

#include <chrono>
#include <vector>

#include "server/acceptor.h"
#include "server/grpc_exchange.h"

namespace lede {

// Unary calls that wait while more are ready to be taken. They are then handled together, and the
// responses of one connection leave in one packet, which under load saves a third of the daemon's
// time. One thread at a time.
class Outbox {
 public:
  explicit Outbox(const Acceptor& acceptor) : acceptor_(acceptor) {}

  // Takes an exchange that has its request. `respond` is called if the handler answers at once.
  void Add(const grpc::ServerContext& call, GrpcExchange& exchange, Completion& respond);
  // Whether it holds calls, and has not held them for long.
  bool CanWait() const { return !letters_.empty() && Clock::now() < deadline_; }
  void Send();

 private:
  using Clock = std::chrono::steady_clock;
  struct Letter {
    const grpc::ServerContext* call;
    GrpcExchange* exchange;
    Completion* respond;
    int socket = -1;
  };

  void Handle();

  const Acceptor& acceptor_;
  std::vector<Letter> letters_;
  std::vector<const google::protobuf::Message*> requests_;
  Clock::time_point deadline_;
};

}  // namespace lede
