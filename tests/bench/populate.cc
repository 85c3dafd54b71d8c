// Writes the workload's items and users to a daemon.

#include "absl/flags/flag.h"
#include "base/status.h"
#include "tests/bench/connection.h"
#include "tests/bench/program.h"
#include "tests/bench/workload.h"

ABSL_FLAG(uint16_t, port, 0, "the daemon's gRPC port on 127.0.0.1");

namespace lede {
namespace {

template <typename Response>
absl::Status Upsert(const std::unique_ptr<Connection>& connection, absl::string_view method,
                    const std::string& request) {
  Call call{.on_reply = [](absl::string_view reply) {
    Response response;
    return response.ParseFromString(std::string(reply)) ? AllAccepted(response)
                                                        : absl::InternalError("bad reply");
  }};
  connection->StartUnary(absl::StrCat("/lede.v1.Catalog/", method), request, call);
  while (call.open) LEDE_RETURN_IF_ERROR(Connection::Exchange({&connection, 1}, 1000));
  return absl::OkStatus();
}

absl::Status Populate() {
  LEDE_ASSIGN_OR_RETURN(const auto connection, Connection::Open(absl::GetFlag(FLAGS_port)));
  const Workload workload;
  LEDE_RETURN_IF_ERROR(workload.SendItems([&](const v1::UpsertItemsRequest& request) {
    return Upsert<v1::UpsertItemsResponse>(connection, "UpsertItems", request.SerializeAsString());
  }));
  return workload.SendUsers([&](const v1::UpsertUsersRequest& request) {
    return Upsert<v1::UpsertUsersResponse>(connection, "UpsertUsers", request.SerializeAsString());
  });
}

}  // namespace
}  // namespace lede

int main(int argc, char** argv) { return lede::RunProgram(argc, argv, lede::Populate); }
