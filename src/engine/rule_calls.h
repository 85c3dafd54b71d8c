#pragma once

#include "learn/learner.h"
#include "lede/v1/rules.pb.h"

// The calls of the Rules service. Each command sees the effects of those before it, and its
// arguments must live until it is done.
namespace lede {

// Refuses a rule that is not valid, or that conflicts with any but the one that it replaces.
absl::Status CheckNewRule(const v1::Rule& rule, const State& state, Micros now);

Command CommandFor(const v1::PutRuleRequest& request, v1::PutRuleResponse& response);
Command CommandFor(const v1::DeleteRuleRequest& request, v1::DeleteRuleResponse& response);

absl::Status Read(const v1::ListRulesRequest& request, v1::ListRulesResponse& response,
                  const State& state, Micros now);

}  // namespace lede
