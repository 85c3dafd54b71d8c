#pragma once

#include <grpcpp/completion_queue.h>
#include <grpcpp/impl/codegen/service_type.h>

#include <deque>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "absl/synchronization/notification.h"
#include "server/call_metrics.h"
#include "server/method.h"
#include "server/outbox.h"

namespace lede {

// Does for one service of a method table what gRPC's generated AsyncService would.
class TableService final : public grpc::Service {
 public:
  using grpc::Service::RequestAsyncBidiStreaming;
  using grpc::Service::RequestAsyncUnary;

  // The method must outlive the service.
  void Add(const Method& method);

  // Positioned by the index that the Request functions take.
  const std::vector<const Method*>& methods() const { return methods_; }

 private:
  std::vector<const Method*> methods_;
  std::deque<std::string> paths_;  // gRPC keeps pointers into these.
};

class CallPool;

// A thread that takes calls from one completion queue and sees them through.
class GrpcWorker {
 public:
  // The services' server must have started.
  GrpcWorker(grpc::ServerCompletionQueue& queue, const std::vector<TableService*>& services,
             const Acceptor& acceptor, CallMetrics& metrics);

  // The server must have shut down. Waits for the last calls, then drains the queue.
  ~GrpcWorker();

 private:
  void Run();

  grpc::ServerCompletionQueue& queue_;
  Outbox outbox_;
  std::vector<std::unique_ptr<CallPool>> pools_;
  // Calls that are awaited or under way. It falls to 0 only when the server shuts down.
  int live_calls_ = 0;
  absl::Notification no_live_calls_;
  std::thread thread_;
};

}  // namespace lede
