#pragma once

#include "journal/decision_id.h"
#include "journal/journal.h"
#include "learn/state.h"
#include "lede/v1/log.pb.h"

namespace lede {

// Answers ReadLog, in a few milliseconds whatever the request.
absl::Status ReadLogPage(const v1::ReadLogRequest& request, v1::ReadLogResponse& response,
                         const State& state, Journal& journal, const DecisionIds& ids);

}  // namespace lede
