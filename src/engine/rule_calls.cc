#include "engine/rule_calls.h"

#include <algorithm>

#include "base/pace.h"
#include "base/status.h"
#include "rank/check_rule.h"

namespace lede {
namespace {

void Record(const v1::Rule& rule, const std::string& author, bool is_deletion, const State& state,
            Turn& turn, v1::Rule& stamped) {
  stamped = rule;
  stamped.DiscardUnknownFields();
  if (rule.id().empty()) stamped.set_id(state.rules().NewId());
  stamped.set_author(author);
  *stamped.mutable_update_time() = ToTimestamp(turn.now());
  stamped.clear_impression_count();
  stamped.set_text(TextOf(rule, state.items()));
  stored::Record record;
  *record.mutable_rule_change()->mutable_rule() = stamped;
  record.mutable_rule_change()->set_is_deletion(is_deletion);
  turn.Append(record, nullptr);
}

}  // namespace

absl::Status CheckNewRule(const v1::Rule& rule, const State& state, Micros now) {
  LEDE_RETURN_IF_ERROR(CheckRule(rule, state.items(), now));
  if (!rule.module().empty()) LEDE_RETURN_IF_ERROR(state.Served(rule.module()).status());
  const Steer next(rule);
  size_t others = 0;
  for (const RuleBook::Entry& entry : state.rules().entries()) {
    if (entry.steer->rule.id() == rule.id()) continue;
    ++others;
    LEDE_RETURN_IF_ERROR(CheckConflict(next, *entry.steer, state.items(), now));
    Pace();
  }
  return CheckCount("rules", others + 1, RuleBook::kMaxRules);
}

Command CommandFor(const v1::PutRuleRequest& request, v1::PutRuleResponse& response) {
  const auto put = [&](const State& state, Turn& turn) {
    LEDE_RETURN_IF_ERROR(CheckId("author", request.author()));
    LEDE_RETURN_IF_ERROR(CheckNewRule(request.rule(), state, turn.now()));
    Record(request.rule(), request.author(), /*is_deletion=*/false, state, turn,
           *response.mutable_rule());
    return absl::OkStatus();
  };
  return {.starts_group = true, .write = put};
}

Command CommandFor(const v1::DeleteRuleRequest& request, v1::DeleteRuleResponse& /*response*/) {
  const auto remove = [&](const State& state, Turn& turn) {
    LEDE_RETURN_IF_ERROR(CheckId("id", request.id()));
    LEDE_RETURN_IF_ERROR(CheckId("author", request.author()));
    const RuleBook::Entry* entry = state.rules().Find(request.id());
    if (!entry) return absl::NotFoundError(absl::StrCat("there is no rule ", Quote(request.id())));
    v1::Rule stamped;
    Record(entry->steer->rule, request.author(), /*is_deletion=*/true, state, turn, stamped);
    return absl::OkStatus();
  };
  return {.starts_group = true, .write = remove};
}

absl::Status Read(const v1::ListRulesRequest& request, v1::ListRulesResponse& response,
                  const State& state, Micros /*now*/) {
  const std::string& module = request.module();
  if (!module.empty() && !state.lineup().HasEverServed(module))
    return NoSuchModule(state.config(), module);
  const auto is_wanted = [&](const v1::Rule& rule) {
    Pace();
    return module.empty() || rule.module().empty() || rule.module() == module;
  };
  for (const RuleBook::Entry& entry : state.rules().entries()) {
    if (is_wanted(entry.steer->rule))
      (*response.add_rules() = entry.steer->rule).set_impression_count(entry.impressions);
  }
  std::copy_if(state.rules().changes().rbegin(), state.rules().changes().rend(),
               google::protobuf::RepeatedFieldBackInserter(response.mutable_changes()),
               [&](const v1::RuleChange& change) { return is_wanted(change.rule()); });
  return absl::OkStatus();
}

}  // namespace lede
