#include "eval/player.h"

#include "base/status.h"

namespace lede {
namespace {

// Stale writes and late clicks are part of a portal's life.
template <typename Method, typename Request>
absl::Status Submit(Engine& engine, Method method, const Request& request) {
  LEDE_ASSIGN_OR_RETURN(const auto response, engine.Call(method, request));
  for (const auto& result : response.results()) {
    if (result.outcome() == result.INVALID) return Invalid(result.reason());
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status EnginePlayer::Write(const v1::UpsertUsersRequest& request) {
  return Submit(engine_, &Engine::UpsertUsers, request);
}

absl::Status EnginePlayer::Write(const v1::UpsertItemsRequest& request) {
  return Submit(engine_, &Engine::UpsertItems, request);
}

absl::Status EnginePlayer::Write(const v1::DeleteItemsRequest& request) {
  return Submit(engine_, &Engine::DeleteItems, request);
}

absl::Status EnginePlayer::Write(const v1::FeedbackRequest& request) {
  return Submit(engine_, &Engine::Feedback, request);
}

absl::Status EnginePlayer::Recommend(const v1::BatchRecommendRequest& request,
                                     v1::BatchRecommendResponse& response) {
  // Under either clock, the call is over when it returns.
  absl::Status status;
  engine_.BatchRecommend(request, response, [&](absl::Status done) { status = std::move(done); });
  LEDE_RETURN_IF_ERROR(status);
  for (const v1::RecommendResponse& list : response.responses()) {
    if (list.has_error()) return Invalid(list.error().message());
  }
  return absl::OkStatus();
}

}  // namespace lede
