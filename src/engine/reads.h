#pragma once

#include "learn/state.h"
#include "lede/v1/catalog.pb.h"
#include "lede/v1/editorial.pb.h"
#include "lede/v1/insights.pb.h"

// The calls that only look at the state.
namespace lede {

absl::Status Read(const v1::ListItemsRequest& request, v1::ListItemsResponse& response,
                  const State& state, Micros now);
absl::Status Read(const v1::ListUsersRequest& request, v1::ListUsersResponse& response,
                  const State& state, Micros now);
absl::Status Read(const v1::GetItemStatsRequest& request, v1::GetItemStatsResponse& response,
                  const State& state, Micros now);
absl::Status Read(const v1::ListExperimentsRequest& request, v1::ListExperimentsResponse& response,
                  const State& state, Micros now);
absl::Status Read(const v1::GetTrafficRequest& request, v1::GetTrafficResponse& response,
                  const State& state, Micros now);
absl::Status Read(const v1::GetTrendsRequest& request, v1::GetTrendsResponse& response,
                  const State& state, Micros now);
absl::Status Read(const v1::GetAudienceRequest& request, v1::GetAudienceResponse& response,
                  const State& state, Micros now);
// Leaves out each module's usual_count.
absl::Status Read(const v1::ListModulesRequest& request, v1::ListModulesResponse& response,
                  const State& state, Micros now);

}  // namespace lede
