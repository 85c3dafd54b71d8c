#include "server/grpc_server.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <deque>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "absl/time/clock.h"
#include "base/status.h"
#include "server/acceptor.h"
#include "server/cores.h"
#include "server/grpc_worker.h"
#include "server/health_service.h"

namespace lede {
namespace {

class QueueServer final : public GrpcServer {
 public:
  explicit QueueServer(MethodTable methods) : methods_(std::move(methods)) {}

  ~QueueServer() override {
    if (server_ == nullptr) return;
    health_.StopServing();
    acceptor_->Stop();
    server_->Shutdown(absl::ToChronoTime(absl::Now() + kShutdownGrace));
    workers_.clear();
  }

  absl::Status Start(const std::string& address, CallMetrics& metrics) {
    LEDE_ASSIGN_OR_RETURN(Listener listener, Listener::Open(address));
    address_ = listener.address();

    grpc::reflection::InitProtoReflectionServerBuilderPlugin();
    grpc::ServerBuilder builder;
    entrance_ = builder.experimental().AddExternalConnectionAcceptor(
        grpc::ServerBuilder::experimental_type::ExternalConnectionType::FROM_FD,
        grpc::InsecureServerCredentials());
    builder.SetMaxReceiveMessageSize(kMaxRequestBytes);
    builder.AddChannelArgument(GRPC_ARG_ENABLE_CHANNELZ, 0);
    // Lets a client keep a quiet Feedback stream alive through a proxy.
    builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
    builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 5000);

    for (const Method& method : methods_) {
      services_[method.descriptor->service()->full_name()].Add(method);
    }
    std::vector<TableService*> services;
    for (auto& [name, service] : services_) {
      health_.AddService(name);
      builder.RegisterService(services.emplace_back(&service));
    }
    builder.RegisterService(&health_);
    queues_.resize(UsableCoreCount());
    for (auto& queue : queues_) queue = builder.AddCompletionQueue();

    server_ = builder.BuildAndStart();
    if (server_ == nullptr) return absl::UnavailableError("gRPC cannot start");
    acceptor_.emplace(std::move(listener), [this](int listening, int socket) {
      grpc::experimental::ExternalConnectionAcceptor::NewConnectionParameters connection{listening,
                                                                                         socket};
      entrance_->HandleNewConnection(&connection);
    });
    for (auto& queue : queues_) workers_.emplace_back(*queue, services, *acceptor_, metrics);
    return absl::OkStatus();
  }

  const std::string& address() const override { return address_; }

 private:
  const MethodTable methods_;
  std::map<std::string, TableService> services_;
  HealthService health_;
  std::vector<std::unique_ptr<grpc::ServerCompletionQueue>> queues_;
  std::unique_ptr<grpc::Server> server_;
  std::unique_ptr<grpc::experimental::ExternalConnectionAcceptor> entrance_;
  std::optional<Acceptor> acceptor_;
  std::deque<GrpcWorker> workers_;
  std::string address_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<GrpcServer>> GrpcServer::Start(const std::string& address,
                                                              MethodTable methods,
                                                              CallMetrics& metrics) {
  auto server = std::make_unique<QueueServer>(std::move(methods));
  LEDE_RETURN_IF_ERROR(server->Start(address, metrics));
  return server;
}

}  // namespace lede
