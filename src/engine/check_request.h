#pragma once

#include "absl/status/status.h"
#include "lede/v1/recommender.pb.h"

namespace lede {

// Checks all of a request but its module. Its time matters only under a client's clock.
absl::Status CheckRequest(const v1::RecommendRequest& request, int factor_count, bool client_clock);

}  // namespace lede
