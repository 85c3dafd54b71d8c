#pragma once

#include <memory>
#include <vector>

#include "server/grpc_exchange.h"
#include "server/grpc_worker.h"

namespace lede {

// One method, as one worker serves it.
struct Route {
  TableService& service;
  int index;
  const Method& method;
  CallRecorder& recorder;
  grpc::ServerCompletionQueue& queue;
  Outbox& outbox;
};

// Keeps gRPC supplied with objects to take a route's calls, and reuses them. Once the queue is
// being polled, only its thread may touch the pool.
class CallPool {
 public:
  class Call {
   public:
    virtual ~Call() = default;
    // Asks gRPC for the next call. From then on the object owns itself, until it is released.
    virtual void Await() = 0;
  };

  // Starts awaiting calls. `live_calls` counts those that are awaited or under way.
  CallPool(const Route& route, int& live_calls);

  const Route& route() const { return route_; }

  // Replaces an object that has just got its call.
  void AwaitAnother();

  // Takes back an object that has nothing left on the queue, and may destroy it.
  void Release(Call* call);

 private:
  const Route route_;
  int& live_calls_;
  std::vector<std::unique_ptr<Call>> idle_;
};

}  // namespace lede
