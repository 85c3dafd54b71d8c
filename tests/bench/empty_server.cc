// The floor for Recommend: a gRPC server that answers every call with one fixed reply.

#include <grpcpp/grpcpp.h>

#include <optional>
#include <vector>

#include "absl/flags/flag.h"
#include "base/status.h"
#include "lede/v1/recommender.grpc.pb.h"
#include "server/grpc_server.h"
#include "server/signals.h"
#include "tests/bench/program.h"
#include "tests/bench/workload.h"

ABSL_FLAG(bool, lede_transport, false,
          "use the daemon's server class, not gRPC's generated service");

namespace lede {
namespace {

// As gRPC's guide to performance has it: a completion queue, with calls awaited in advance.
absl::Status ServePlainly(const v1::RecommendResponse& reply) {
  v1::Recommender::AsyncService service;
  grpc::ServerBuilder builder;
  int port = 0;
  builder.AddListeningPort("127.0.0.1:0", grpc::InsecureServerCredentials(), &port);
  builder.AddChannelArgument(GRPC_ARG_ENABLE_CHANNELZ, 0);
  builder.RegisterService(&service);
  const auto queue = builder.AddCompletionQueue();
  const auto server = builder.BuildAndStart();
  if (!server) return absl::UnavailableError("gRPC cannot start");

  struct Rpc {
    grpc::ServerContext context;
    v1::RecommendRequest request;
    grpc::ServerAsyncResponseWriter<v1::RecommendResponse> responder{&context};
    bool is_answered = false;
  };
  const auto await = [&](std::optional<Rpc>& rpc) {
    rpc.emplace();
    service.RequestRecommend(&rpc->context, &rpc->request, &rpc->responder, queue.get(),
                             queue.get(), &rpc);
  };
  std::vector<std::optional<Rpc>> rpcs(128);
  for (auto& rpc : rpcs) await(rpc);
  PrintFigure("address", absl::StrCat("127.0.0.1:", port));
  void* tag = nullptr;
  for (bool ok = false; queue->Next(&tag, &ok);) {
    auto& rpc = *static_cast<std::optional<Rpc>*>(tag);
    if (ok && !std::exchange(rpc->is_answered, true)) {
      rpc->responder.Finish(reply, grpc::Status::OK, tag);
    } else {
      await(rpc);
    }
  }
  return absl::OkStatus();
}

absl::Status Serve() {
  const v1::RecommendResponse reply = Workload::SampleReply();
  if (!absl::GetFlag(FLAGS_lede_transport)) return ServePlainly(reply);
  HoldSignals();
  const MethodTable methods = {MakeMethod<v1::RecommendRequest, v1::RecommendResponse>(
      [&reply](const v1::RecommendRequest&, v1::RecommendResponse& response,
               const Method::Done& done) {
        response = reply;
        done(absl::OkStatus());
      })};
  CallMetrics metrics;
  LEDE_ASSIGN_OR_RETURN(const auto server, GrpcServer::Start("127.0.0.1:0", methods, metrics));
  PrintFigure("address", server->address());
  AwaitSignal();
  return absl::OkStatus();
}

}  // namespace
}  // namespace lede

int main(int argc, char** argv) { return lede::RunProgram(argc, argv, lede::Serve); }
