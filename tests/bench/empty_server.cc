// The floor for Recommend: lede's own gRPC server, answering every call with one fixed reply.

#include "base/status.h"
#include "server/grpc_server.h"
#include "server/signals.h"
#include "tests/bench/program.h"
#include "tests/bench/workload.h"

namespace lede {
namespace {

absl::Status Serve() {
  HoldSignals();
  const v1::RecommendResponse reply = Workload::SampleReply();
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
