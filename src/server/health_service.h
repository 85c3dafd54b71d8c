#pragma once

#include <atomic>
#include <set>
#include <string>

#include "absl/synchronization/notification.h"
#include "grpc/health/v1/health.grpc.pb.h"

namespace lede {

// grpc.health.v1.Health. gRPC's own is built on callbacks, which start pollers that compete with
// the completion queues, and has no descriptors for reflection to show.
class HealthService final : public grpc::health::v1::Health::Service {
 public:
  using Request = grpc::health::v1::HealthCheckRequest;
  using Response = grpc::health::v1::HealthCheckResponse;

  // Call it before the server starts. "" stands for the whole server, and is always known.
  void AddService(const std::string& name) { services_.insert(name); }

  // Turns every service from SERVING to NOT_SERVING, and ends the watches.
  void StopServing() { stopped_.Notify(); }

  grpc::Status Check(grpc::ServerContext* context, const Request* request,
                     Response* response) override;
  grpc::Status Watch(grpc::ServerContext* context, const Request* request,
                     grpc::ServerWriter<Response>* writer) override;

 private:
  Response HealthOf(const std::string& service) const;

  std::set<std::string> services_ = {""};
  absl::Notification stopped_;
  std::atomic<int> watch_count_ = 0;
};

}  // namespace lede
