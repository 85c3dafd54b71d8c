#pragma once

#include <grpcpp/alarm.h>
#include <grpcpp/completion_queue.h>
#include <grpcpp/support/byte_buffer.h>

#include <functional>
#include <memory>

#include "server/call_metrics.h"
#include "server/method.h"

namespace lede {

// Every tag on a completion queue points to one of these, which is told if its operation worked.
using Completion = std::function<void(bool ok)>;

// One request and its response, from wire bytes through a method's handler and back. It belongs to
// the thread that polls `queue`, and is reused so that its messages keep their memory.
class GrpcExchange {
 public:
  // `on_answer` runs on that thread, at most once per Start, and may destroy the exchange.
  GrpcExchange(const Method& method, CallRecorder& recorder, grpc::CompletionQueue& queue,
               std::function<void()> on_answer);

  // Consumes `request`.
  void Receive(grpc::ByteBuffer& request);
  // Runs the handler on it. Returns true if that has answered already; otherwise on_answer will run
  // once it has, and until then the exchange must live.
  bool Start();

  const Method& method() const { return method_; }
  const google::protobuf::Message& request() const { return *request_; }
  bool answered() const { return answered_; }
  size_t request_bytes() const { return request_bytes_; }

  // Once answered: counts the call and returns its status, with `response` filled if that is OK.
  grpc::Status Finish(grpc::ByteBuffer& response);

 private:
  void OnHandlerDone(absl::Status status);

  const Method& method_;
  CallRecorder& recorder_;
  grpc::CompletionQueue& queue_;
  std::unique_ptr<google::protobuf::Message> request_;
  std::unique_ptr<google::protobuf::Message> response_;
  size_t request_bytes_ = 0;
  CallRecorder::Clock::time_point start_;
  absl::Status status_;
  bool answered_ = false;
  // Carries a handler's `done` from another thread to the queue's.
  grpc::Alarm alarm_;
  Completion on_alarm_;
};

}  // namespace lede
