#pragma once

#include "learn/learner.h"

// The calls that change the state, as steps of a Command. Each journals the entries that pass
// their checks, and gives every entry a result.
namespace lede {

absl::Status Write(const v1::FeedbackRequest& request, v1::FeedbackResponse& response,
                   const State& state, Turn& turn);
absl::Status Write(const v1::UpsertItemsRequest& request, v1::UpsertItemsResponse& response,
                   const State& state, Turn& turn);
absl::Status Write(const v1::DeleteItemsRequest& request, v1::DeleteItemsResponse& response,
                   const State& state, Turn& turn);
absl::Status Write(const v1::UpsertUsersRequest& request, v1::UpsertUsersResponse& response,
                   const State& state, Turn& turn);
absl::Status Write(const v1::DeleteUsersRequest& request, v1::DeleteUsersResponse& response,
                   const State& state, Turn& turn);
absl::Status Write(const v1::MergeUsersRequest& request, v1::MergeUsersResponse& response,
                   const State& state, Turn& turn);

}  // namespace lede
