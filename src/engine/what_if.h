#pragma once

#include "engine/recommender.h"
#include "lede/v1/editorial.pb.h"
#include "lede/v1/rules.pb.h"

// Predictions made by serving a module's latest requests again, as dry runs, under other steering.
// They take milliseconds, and are thread-safe.
namespace lede {

// For a rule that has been checked. Fills in the costs.
void PredictCosts(const v1::Rule& rule, const Snapshot& snapshot, Micros now,
                  Recommender& recommender, v1::PreviewRuleResponse& response);

absl::Status PredictTradeOff(const v1::GetTradeOffRequest& request, const Snapshot& snapshot,
                             Micros now, Recommender& recommender,
                             v1::GetTradeOffResponse& response);

}  // namespace lede
