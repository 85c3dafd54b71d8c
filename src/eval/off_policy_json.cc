#include <array>

#include "absl/strings/str_cat.h"
#include "eval/off_policy_report.h"
#include "formats/json_text.h"

namespace lede {
namespace {

// An interval would look safe, so there is none for an estimate in doubt.
void Append(absl::string_view name, const Estimate& estimate, bool is_trusted, JsonText& json) {
  json.Key(name).Value(estimate.value);
  if (!is_trusted) return;
  json.Key(absl::StrCat(name, "_interval")).Array(std::array{estimate.low, estimate.high});
}

void Append(const Estimates& all, Target::Kind kind, JsonText& json) {
  const bool is_trusted = all.doubt.empty();
  json.Key("trusted").Value(is_trusted);
  if (!is_trusted) json.Text("warning", "no estimate can be trusted: " + all.doubt);
  Append("ips", all.ips, is_trusted, json);
  if (all.snips) Append("snips", *all.snips, is_trusted, json);
  if (kind != Target::Kind::kLogged) {
    Append("doubly_robust", all.doubly_robust, is_trusted, json);
    json.Key("direct").Value(all.direct);
  }
  json.Key("impressions").Value(static_cast<int64_t>(all.impressions));
  json.Key("effective_sample_size").Value(all.effective_sample_size);
  json.Key("mean_weight").Value(all.mean_weight).Key("max_weight").Value(all.max_weight);
  json.Key("matched_rewards").Value(all.matched_rewards);
  json.Key("unsupported_share").Value(all.unsupported_share);
}

void Append(const TargetResult& result, JsonText& json) {
  json.Key("target").Value(result.name);
  Append(result.overall, result.kind, json);
  if (const auto& replay = result.replay) {
    json.Key("replay").Open('{').Key("trusted").Value(replay->doubt.empty());
    json.Key("matches").Value(static_cast<int64_t>(replay->impressions));
    if (replay->snips) Append("value", *replay->snips, replay->doubt.empty(), json);
    json.Key("halves").Array(result.replayed_halves).Close('}');
  }
  json.Key("slots").Open('[');
  for (size_t i = 0; i < result.slots.size(); ++i) {
    if (result.slots[i].impressions == 0) continue;
    Append(result.slots[i], result.kind, json.Open('{').Key("slot").Value(i + 1));
    json.Close('}');
  }
  json.Close(']');
}

}  // namespace

std::string OffPolicyJson(const SurveyedLog& log, const std::vector<TargetResult>& results) {
  JsonText json;
  json.Open('{');
  if (results.size() <= 2) Append(results.back(), json);
  const SurveyedLog::Facts& facts = log.facts();
  json.Key("log").Open('{').Text("module", facts.module).Text("reward", log.reward());
  json.Key("decisions").Value(facts.decisions);
  json.Key("with_probabilities").Value(facts.with_probabilities);
  json.Key("impressions").Value(static_cast<int64_t>(facts.impressions));
  json.Key("rewards").Value(facts.rewards).Key("items").Value(log.items().size()).Close('}');
  json.Key("cautions").Array(Cautions(log, results)).Key("targets").Open('[');
  for (const TargetResult& result : results) {
    Append(result, json.Open('{'));
    json.Close('}');
  }
  return json.Close(']').Close('}').Line();
}

}  // namespace lede
