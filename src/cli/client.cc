#include "cli/client.h"

#include <grpcpp/create_channel.h>

#include <algorithm>
#include <chrono>

#include "absl/strings/numbers.h"
#include "absl/time/clock.h"
#include "base/checks.h"
#include "base/status.h"
#include "lede/v1/catalog.grpc.pb.h"
#include "lede/v1/editorial.grpc.pb.h"
#include "lede/v1/experiments.grpc.pb.h"
#include "lede/v1/log.grpc.pb.h"
#include "lede/v1/models.grpc.pb.h"
#include "lede/v1/recommender.grpc.pb.h"

namespace lede {
namespace {

constexpr std::chrono::seconds kConnectTimeout(3);
constexpr std::chrono::seconds kCallTimeout(60);

bool IsHostAndPort(absl::string_view address) {
  const size_t colon = address.rfind(':');
  uint32_t port = 0;
  return colon != absl::string_view::npos && colon > 0 &&
         address.find('/') == absl::string_view::npos &&
         absl::SimpleAtoi(address.substr(colon + 1), &port) && port > 0 && port <= UINT16_MAX;
}

}  // namespace

absl::StatusOr<Client> Client::Connect(const ClientOptions& options) {
  if (!IsHostAndPort(options.server)) {
    return Invalid("--server ", Quote(options.server), " must be HOST:PORT, such as ",
                   ClientOptions().server);
  }
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  // An http_proxy set for the web would otherwise take calls to a daemon on this machine.
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1000);
  auto channel =
      grpc::CreateCustomChannel(options.server, grpc::InsecureChannelCredentials(), arguments);
  const auto deadline = std::chrono::system_clock::now() + kConnectTimeout;
  for (auto state = channel->GetState(true); state != GRPC_CHANNEL_READY;
       state = channel->GetState(true)) {
    if (state == GRPC_CHANNEL_TRANSIENT_FAILURE || !channel->WaitForStateChange(state, deadline)) {
      return absl::UnavailableError(absl::StrCat(
          "no daemon answers gRPC at ", options.server,
          "; start one with `lede serve`, or pass its --listen address as --server HOST:PORT"));
    }
  }
  return Client(options, std::move(channel));
}

absl::Status Client::Retry(const std::function<grpc::Status(grpc::ClientContext&)>& attempt) const {
  absl::Time give_up = absl::InfiniteFuture();
  for (auto pause = absl::Milliseconds(50);; pause = std::min(2 * pause, absl::Seconds(1))) {
    grpc::ClientContext context;
    context.set_deadline(std::chrono::system_clock::now() + kCallTimeout);
    const grpc::Status status = attempt(context);
    if (status.ok()) return absl::OkStatus();
    give_up = std::min(give_up, absl::Now() + absl::Seconds(options_.retry_seconds));
    const auto code = static_cast<absl::StatusCode>(status.error_code());
    const bool unavailable = code == absl::StatusCode::kUnavailable;
    if (unavailable && absl::Now() < give_up) {
      absl::SleepFor(pause);
    } else if (unavailable || code == absl::StatusCode::kDeadlineExceeded) {
      return {code, absl::StrCat("the daemon at ", options_.server,
                                 " is unavailable: ", status.error_message())};
    } else if (code == absl::StatusCode::kUnimplemented) {
      return {code,
              absl::StrCat("the server at ", options_.server, " is not lede; check --server")};
    } else {
      return {code, status.error_message()};
    }
  }
}

template <typename Stub, typename Request, typename Response>
absl::StatusOr<Response> Client::Unary(grpc::Status (Stub::*method)(grpc::ClientContext*,
                                                                    const Request&, Response*),
                                       const Request& request) const {
  Stub stub(channel_);
  Response response;
  LEDE_RETURN_IF_ERROR(Retry(
      [&](grpc::ClientContext& context) { return (stub.*method)(&context, request, &response); }));
  return response;
}

absl::StatusOr<v1::RecommendResponse> Client::Call(const v1::RecommendRequest& request) const {
  return Unary(&v1::Recommender::Stub::Recommend, request);
}

absl::StatusOr<v1::BatchRecommendResponse> Client::Call(
    const v1::BatchRecommendRequest& request) const {
  return Unary(&v1::Recommender::Stub::BatchRecommend, request);
}

absl::StatusOr<v1::ListUsersResponse> Client::Call(const v1::ListUsersRequest& request) const {
  return Unary(&v1::Catalog::Stub::ListUsers, request);
}

absl::StatusOr<v1::UpsertItemsResponse> Client::Call(const v1::UpsertItemsRequest& request) const {
  return Unary(&v1::Catalog::Stub::UpsertItems, request);
}

absl::StatusOr<v1::UpsertUsersResponse> Client::Call(const v1::UpsertUsersRequest& request) const {
  return Unary(&v1::Catalog::Stub::UpsertUsers, request);
}

absl::StatusOr<v1::GetItemStatsResponse> Client::Call(
    const v1::GetItemStatsRequest& request) const {
  return Unary(&v1::Editorial::Stub::GetItemStats, request);
}

absl::StatusOr<v1::ListItemsResponse> Client::Call(const v1::ListItemsRequest& request) const {
  return Unary(&v1::Catalog::Stub::ListItems, request);
}

absl::StatusOr<v1::ListExperimentsResponse> Client::Call(
    const v1::ListExperimentsRequest& request) const {
  return Unary(&v1::Experiments::Stub::ListExperiments, request);
}

absl::StatusOr<v1::ReadLogResponse> Client::Call(const v1::ReadLogRequest& request) const {
  return Unary(&v1::Log::Stub::ReadLog, request);
}

absl::StatusOr<v1::LoadModelResponse> Client::Call(const v1::LoadModelRequest& request) const {
  return Unary(&v1::Models::Stub::LoadModel, request);
}

absl::StatusOr<v1::RollBackModelResponse> Client::Call(
    const v1::RollBackModelRequest& request) const {
  return Unary(&v1::Models::Stub::RollBackModel, request);
}

absl::StatusOr<v1::UnloadModelResponse> Client::Call(const v1::UnloadModelRequest& request) const {
  return Unary(&v1::Models::Stub::UnloadModel, request);
}

absl::StatusOr<v1::ListModelsResponse> Client::Call(const v1::ListModelsRequest& request) const {
  return Unary(&v1::Models::Stub::ListModels, request);
}

absl::StatusOr<v1::FeedbackResponse> Client::Call(const v1::FeedbackRequest& request) const {
  v1::Recommender::Stub stub(channel_);
  v1::FeedbackResponse response;
  LEDE_RETURN_IF_ERROR(Retry([&](grpc::ClientContext& context) {
    const auto stream = stub.Feedback(&context);
    stream->WriteLast(request, grpc::WriteOptions());
    const bool answered = stream->Read(&response);
    grpc::Status status = stream->Finish();
    if (answered) return grpc::Status::OK;
    return status.ok() ? grpc::Status(grpc::UNAVAILABLE, "the stream ended early") : status;
  }));
  return response;
}

}  // namespace lede
