#pragma once

#include <functional>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "lede/v1/catalog.pb.h"
#include "lede/v1/editorial.pb.h"
#include "lede/v1/experiments.pb.h"
#include "lede/v1/log.pb.h"
#include "lede/v1/models.pb.h"
#include "lede/v1/recommender.pb.h"

namespace grpc {
class Channel;
class ClientContext;
class Status;
}  // namespace grpc

namespace lede {

struct ClientOptions {
  std::string server = "127.0.0.1:7100";
  // How long a call is made again while the server is unavailable.
  double retry_seconds = 0;
};

// Blocking calls to a daemon, with errors fit to print. Thread-safe.
class Client {
 public:
  // Fails at once if nothing listens there, and within seconds if nothing answers.
  static absl::StatusOr<Client> Connect(const ClientOptions& options);

  absl::StatusOr<v1::RecommendResponse> Call(const v1::RecommendRequest& request) const;
  absl::StatusOr<v1::BatchRecommendResponse> Call(const v1::BatchRecommendRequest& request) const;
  absl::StatusOr<v1::FeedbackResponse> Call(const v1::FeedbackRequest& request) const;
  absl::StatusOr<v1::UpsertItemsResponse> Call(const v1::UpsertItemsRequest& request) const;
  absl::StatusOr<v1::ListItemsResponse> Call(const v1::ListItemsRequest& request) const;
  absl::StatusOr<v1::UpsertUsersResponse> Call(const v1::UpsertUsersRequest& request) const;
  absl::StatusOr<v1::ListUsersResponse> Call(const v1::ListUsersRequest& request) const;
  absl::StatusOr<v1::GetItemStatsResponse> Call(const v1::GetItemStatsRequest& request) const;
  absl::StatusOr<v1::ListExperimentsResponse> Call(const v1::ListExperimentsRequest& request) const;
  absl::StatusOr<v1::ReadLogResponse> Call(const v1::ReadLogRequest& request) const;
  absl::StatusOr<v1::LoadModelResponse> Call(const v1::LoadModelRequest& request) const;
  absl::StatusOr<v1::RollBackModelResponse> Call(const v1::RollBackModelRequest& request) const;
  absl::StatusOr<v1::UnloadModelResponse> Call(const v1::UnloadModelRequest& request) const;
  absl::StatusOr<v1::ListModelsResponse> Call(const v1::ListModelsRequest& request) const;

 private:
  Client(ClientOptions options, std::shared_ptr<grpc::Channel> channel)
      : options_(std::move(options)), channel_(std::move(channel)) {}

  template <typename Stub, typename Request, typename Response>
  absl::StatusOr<Response> Unary(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                                              Response*),
                                 const Request& request) const;
  absl::Status Retry(const std::function<grpc::Status(grpc::ClientContext&)>& attempt) const;

  ClientOptions options_;
  std::shared_ptr<grpc::Channel> channel_;
};

}  // namespace lede
