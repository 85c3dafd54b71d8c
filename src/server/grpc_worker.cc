#include "server/grpc_worker.h"

#include <pthread.h>

#include "absl/strings/str_cat.h"
#include "server/grpc_calls.h"

namespace lede {

void TableService::Add(const Method& method) {
  using grpc::internal::RpcMethod;
  const std::string& path = paths_.emplace_back(
      absl::StrCat("/", method.descriptor->service()->full_name(), "/", method.descriptor->name()));
  AddMethod(new grpc::internal::RpcServiceMethod(
      path.c_str(),
      method.descriptor->client_streaming() ? RpcMethod::BIDI_STREAMING : RpcMethod::NORMAL_RPC,
      /*handler=*/nullptr));
  MarkMethodRaw(static_cast<int>(methods_.size()));
  methods_.push_back(&method);
}

GrpcWorker::GrpcWorker(grpc::ServerCompletionQueue& queue,
                       const std::vector<TableService*>& services, const Acceptor& acceptor,
                       CallMetrics& metrics)
    : queue_(queue), outbox_(acceptor) {
  for (TableService* service : services) {
    int index = 0;
    for (const Method* method : service->methods()) {
      CallRecorder& recorder = metrics.NewRecorder("grpc", method->descriptor->name());
      pools_.push_back(std::make_unique<CallPool>(
          Route{*service, index++, *method, recorder, queue, outbox_}, live_calls_));
    }
  }
  thread_ = std::thread(&GrpcWorker::Run, this);
}

GrpcWorker::~GrpcWorker() {
  no_live_calls_.WaitForNotification();
  queue_.Shutdown();
  thread_.join();
}

void GrpcWorker::Run() {
  pthread_setname_np(pthread_self(), "lede-grpc");
  void* tag = nullptr;
  bool ok = false;
  const gpr_timespec at_once = gpr_time_0(GPR_CLOCK_MONOTONIC);
  while (live_calls_ > 0 && queue_.Next(&tag, &ok)) {
    do {
      (*static_cast<Completion*>(tag))(ok);
    } while (outbox_.CanWait() &&
             queue_.AsyncNext(&tag, &ok, at_once) == grpc::CompletionQueue::GOT_EVENT);
    outbox_.Send();
  }
  no_live_calls_.Notify();
  // The server still needs a poller to close its connections.
  while (queue_.Next(&tag, &ok)) {
  }
}

}  // namespace lede
