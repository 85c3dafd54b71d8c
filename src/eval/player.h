#pragma once

#include "absl/status/status.h"
#include "lede/engine.h"

namespace lede {

// A recommender that a world can be played to. The calls mean what they do in lede's API, and are
// within its limits.
class Player {
 public:
  virtual ~Player() = default;

  virtual absl::Status Write(const v1::UpsertUsersRequest& request) = 0;
  virtual absl::Status Write(const v1::UpsertItemsRequest& request) = 0;
  virtual absl::Status Write(const v1::DeleteItemsRequest& request) = 0;
  virtual absl::Status Write(const v1::FeedbackRequest& request) = 0;
  // Fills the empty response with a list for each request.
  virtual absl::Status Recommend(const v1::BatchRecommendRequest& request,
                                 v1::BatchRecommendResponse& response) = 0;
};

// Plays with an engine, which must outlive it. Fails if the engine finds any entry invalid.
class EnginePlayer final : public Player {
 public:
  explicit EnginePlayer(Engine& engine) : engine_(engine) {}

  absl::Status Write(const v1::UpsertUsersRequest& request) override;
  absl::Status Write(const v1::UpsertItemsRequest& request) override;
  absl::Status Write(const v1::DeleteItemsRequest& request) override;
  absl::Status Write(const v1::FeedbackRequest& request) override;
  absl::Status Recommend(const v1::BatchRecommendRequest& request,
                         v1::BatchRecommendResponse& response) override;

 private:
  Engine& engine_;
};

}  // namespace lede
