#include "server/health_service.h"

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"

namespace lede {
namespace {

// Each watch holds a sleeping thread.
constexpr int kMaxWatches = 1000;

}  // namespace

HealthService::Response HealthService::HealthOf(const std::string& service) const {
  Response response;
  if (!services_.contains(service)) {
    response.set_status(Response::SERVICE_UNKNOWN);
  } else {
    response.set_status(stopped_.HasBeenNotified() ? Response::NOT_SERVING : Response::SERVING);
  }
  return response;
}

grpc::Status HealthService::Check(grpc::ServerContext*, const Request* request,
                                  Response* response) {
  *response = HealthOf(request->service());
  if (response->status() != Response::SERVICE_UNKNOWN) return grpc::Status::OK;
  return {grpc::NOT_FOUND, "service: unknown; leave it empty to ask about the whole server"};
}

grpc::Status HealthService::Watch(grpc::ServerContext* context, const Request* request,
                                  grpc::ServerWriter<Response>* writer) {
  const absl::Cleanup leave = [this] { --watch_count_; };
  if (++watch_count_ > kMaxWatches) {
    return {grpc::RESOURCE_EXHAUSTED, absl::StrCat(kMaxWatches, " watches are open; use Check")};
  }
  const Response first = HealthOf(request->service());
  writer->Write(first);
  while (!stopped_.WaitForNotificationWithTimeout(absl::Seconds(1))) {
    if (context->IsCancelled()) return grpc::Status::CANCELLED;
  }
  if (first.status() == Response::SERVING) writer->Write(HealthOf(request->service()));
  return {grpc::UNAVAILABLE, "lede is shutting down"};
}

}  // namespace lede
