#include "engine/check_request.h"

#include "base/checks.h"
#include "base/micros.h"
#include "base/status.h"

namespace lede {

absl::Status CheckRequest(const v1::RecommendRequest& request, int factor_count,
                          bool client_clock) {
  if (request.count() < 1 || request.count() > kMaxSlots) {
    return Invalid("count is ", request.count(), ": ask for 1 to ", kMaxSlots, " items");
  }
  LEDE_RETURN_IF_ERROR(CheckOptionalId("user_id", request.user_id()));
  LEDE_RETURN_IF_ERROR(CheckOptionalId("session_id", request.session_id()));
  LEDE_RETURN_IF_ERROR(CheckOptionalId("context_item_id", request.context_item_id()));
  LEDE_RETURN_IF_ERROR(CheckOptionalId("request_id", request.request_id()));
  LEDE_RETURN_IF_ERROR(CheckIds("recent_item_ids", request.recent_item_ids(), kMaxEntries));
  LEDE_RETURN_IF_ERROR(CheckIds("candidate_ids", request.candidate_ids(), kMaxEntries));
  LEDE_RETURN_IF_ERROR(CheckIds("exclude_ids", request.exclude_ids(), kMaxEntries));
  LEDE_RETURN_IF_ERROR(CheckIds("pools", request.pools(), kMaxNames));
  LEDE_RETURN_IF_ERROR(CheckVector("user_factors", request.user_factors(), factor_count));
  LEDE_RETURN_IF_ERROR(CheckAttributes("attributes", request.attributes()));
  LEDE_RETURN_IF_ERROR(CheckAttributes("filter", request.filter()));
  LEDE_RETURN_IF_ERROR(CheckFeatures(request.features()));
  if (!request.arm().empty() && !request.dry_run())
    return Invalid("arm is set: that only previews an arm, so set dry_run too");
  return client_clock ? CheckTime("time", request.time()) : absl::OkStatus();
}

}  // namespace lede
