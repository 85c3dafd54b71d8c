#include "server/grpc_calls.h"

#include <grpcpp/server_context.h>
#include <grpcpp/support/async_stream.h>
#include <grpcpp/support/async_unary_call.h>

#include <deque>
#include <optional>
#include <utility>

namespace lede {
namespace {

// With fewer, a burst of calls takes gRPC's slower path for calls that nobody awaits.
constexpr int kAwaitedCalls = 32;
constexpr size_t kMaxIdleCalls = 256;
// A stream is not read while this many of its requests, or kMaxRequestBytes, await a response.
constexpr size_t kMaxPipelinedRequests = 64;

// The parts of a call that gRPC does not let be reused.
template <typename Responder>
struct Rpc {
  grpc::ServerContext context;
  Responder responder{&context};
};

class UnaryCall final : public CallPool::Call {
 public:
  explicit UnaryCall(CallPool& pool)
      : pool_(pool),
        exchange_(pool.route().method, pool.route().recorder, pool.route().queue,
                  [this] { Respond(); }) {}

  void Await() override {
    const Route& route = pool_.route();
    rpc_.emplace();
    route.service.RequestAsyncUnary(route.index, &rpc_->context, &request_, &rpc_->responder,
                                    &route.queue, &route.queue, &on_call_);
  }

 private:
  void OnCall(bool ok) {
    if (!ok) return End();
    pool_.AwaitAnother();
    exchange_.Receive(request_);
    pool_.route().outbox.Add(rpc_->context, exchange_, respond_);
  }

  void Respond() {
    grpc::ByteBuffer response;
    const grpc::Status status = exchange_.Finish(response);
    rpc_->responder.Finish(response, status, &on_sent_);
  }

  void End() {
    rpc_.reset();
    pool_.Release(this);
  }

  CallPool& pool_;
  GrpcExchange exchange_;
  std::optional<Rpc<grpc::ServerAsyncResponseWriter<grpc::ByteBuffer>>> rpc_;
  grpc::ByteBuffer request_;
  Completion on_call_ = [this](bool ok) { OnCall(ok); };
  Completion respond_ = [this](bool) { Respond(); };
  Completion on_sent_ = [this](bool) { End(); };
};

// Reads ahead while handlers work, so that one disk sync can cover many requests, and responds in
// order. The first request that fails ends the stream with its status.
class StreamCall final : public CallPool::Call {
 public:
  explicit StreamCall(CallPool& pool) : pool_(pool) {}

  void Await() override {
    const Route& route = pool_.route();
    input_ended_ = output_ended_ = false;
    rpc_.emplace();
    route.service.RequestAsyncBidiStreaming(route.index, &rpc_->context, &rpc_->responder,
                                            &route.queue, &route.queue, &on_call_);
  }

 private:
  void OnCall(bool ok) {
    if (ok) pool_.AwaitAnother();
    output_ended_ = !ok;
    Advance();
  }

  void OnRead(bool ok) {
    reading_ = false;
    input_ended_ = !ok;
    if (ok && !output_ended_) StartExchange();
    request_.Clear();
    Advance();
  }

  void OnWritten(bool ok) {
    writing_ = false;
    output_ended_ |= !ok;
    Advance();
  }

  void StartExchange() {
    if (spare_.empty()) {
      const Route& route = pool_.route();
      spare_.push_back(std::make_unique<GrpcExchange>(route.method, route.recorder, route.queue,
                                                      [this] { Advance(); }));
    }
    pending_.push_back(std::move(spare_.back()));
    spare_.pop_back();
    pending_bytes_ += request_.Length();
    pending_.back()->Receive(request_);
    pending_.back()->Start();
  }

  void RespondToOldest() {
    spare_.push_back(std::move(pending_.front()));
    pending_.pop_front();
    pending_bytes_ -= spare_.back()->request_bytes();
    grpc::ByteBuffer response;
    const grpc::Status status = spare_.back()->Finish(response);
    if (output_ended_) return;
    if (!status.ok()) return EndOutput(status);
    writing_ = true;
    rpc_->responder.Write(response, &on_written_);
  }

  void EndOutput(const grpc::Status& status) {
    writing_ = output_ended_ = true;
    rpc_->responder.Finish(status, &on_written_);
  }

  // Starts whatever the state allows: gRPC takes one read and one write at a time.
  void Advance() {
    while (!writing_ && !pending_.empty() && pending_.front()->answered()) RespondToOldest();
    const bool settled = !reading_ && !writing_ && pending_.empty();
    if (output_ended_) {
      if (!settled) return;
      rpc_.reset();
      spare_.clear();
      pool_.Release(this);
    } else if (input_ended_) {
      if (settled) EndOutput(grpc::Status::OK);
    } else if (!reading_ && pending_.size() < kMaxPipelinedRequests &&
               pending_bytes_ < kMaxRequestBytes) {
      reading_ = true;
      rpc_->responder.Read(&request_, &on_read_);
    }
  }

  CallPool& pool_;
  std::optional<Rpc<grpc::ServerAsyncReaderWriter<grpc::ByteBuffer, grpc::ByteBuffer>>> rpc_;
  grpc::ByteBuffer request_;
  std::deque<std::unique_ptr<GrpcExchange>> pending_;  // Oldest first.
  std::vector<std::unique_ptr<GrpcExchange>> spare_;
  size_t pending_bytes_ = 0;
  bool reading_ = false;
  bool writing_ = false;
  bool input_ended_ = false;
  bool output_ended_ = false;
  Completion on_call_ = [this](bool ok) { OnCall(ok); };
  Completion on_read_ = [this](bool ok) { OnRead(ok); };
  Completion on_written_ = [this](bool ok) { OnWritten(ok); };
};

}  // namespace

CallPool::CallPool(const Route& route, int& live_calls) : route_(route), live_calls_(live_calls) {
  for (int i = 0; i < kAwaitedCalls; ++i) AwaitAnother();
}

void CallPool::AwaitAnother() {
  if (idle_.empty()) {
    if (route_.method.descriptor->client_streaming()) {
      idle_.push_back(std::make_unique<StreamCall>(*this));
    } else {
      idle_.push_back(std::make_unique<UnaryCall>(*this));
    }
  }
  ++live_calls_;
  idle_.back().release()->Await();
  idle_.pop_back();
}

void CallPool::Release(Call* call) {
  --live_calls_;
  std::unique_ptr<Call> owned(call);
  if (idle_.size() < kMaxIdleCalls) idle_.push_back(std::move(owned));
}

}  // namespace lede
