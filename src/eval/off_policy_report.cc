#include "eval/off_policy_report.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"

namespace lede {
namespace {

using Results = std::vector<TargetResult>;

constexpr char kUntrusted[] = "cannot be trusted";

std::string Rate(double value) { return absl::StrFormat("%.3g", 100 * value); }

std::string Rate(const Estimate& estimate) {
  return absl::StrCat(Rate(estimate.value), " (", Rate(estimate.low), " to ", Rate(estimate.high),
                      ")");
}

std::vector<std::string> EstimateRow(std::vector<std::string> row, const Estimates& all,
                                     Target::Kind kind) {
  const bool has_model = kind != Target::Kind::kLogged;
  if (!all.doubt.empty() || !all.snips) {
    row.insert(row.end(), {kUntrusted, "-", "-", "-"});
  } else {
    row.insert(row.end(),
               {Rate(*all.snips), Rate(all.ips), has_model ? Rate(all.doubly_robust) : "-",
                has_model ? Rate(all.direct) : "-"});
  }
  row.push_back(absl::StrFormat("%.1f", all.effective_sample_size));
  return row;
}

ReportTable EstimateTable(std::vector<std::string> labels) {
  const size_t label_count = labels.size();
  labels.insert(labels.end(), {"SNIPS", "IPS", "Doubly robust", "Direct", "Effective sample"});
  return {std::move(labels), label_count};
}

ReportSection Overall(const std::string& unit, const Results& results) {
  ReportSection section{"Estimates", "", {EstimateTable({"Target"})}};
  LineChart all{"SNIPS as the log grows", "Decisions", unit};
  for (const TargetResult& result : results) {
    section.tables[0].rows.push_back(EstimateRow({result.name}, result.overall, result.kind));
    if (!result.overall.doubt.empty()) continue;
    LineChart own{
        result.name + ", with its interval", "Decisions", unit, {{"SNIPS"}, {"Low"}, {"High"}}};
    for (const auto& [decisions, so_far] : result.progress) {
      if (!so_far.doubt.empty() || !so_far.snips) continue;
      own.lines[0].points.emplace_back(decisions, 100 * so_far.snips->value);
      own.lines[1].points.emplace_back(decisions, 100 * so_far.snips->low);
      own.lines[2].points.emplace_back(decisions, 100 * so_far.snips->high);
    }
    all.lines.push_back({result.name, own.lines[0].points});
    section.charts.push_back(std::move(own));
  }
  if (all.lines.size() > 1) section.charts.insert(section.charts.begin(), std::move(all));
  return section;
}

ReportSection BySlot(const Results& results) {
  ReportSection section{"By slot", "The same, for each slot.", {EstimateTable({"Target", "Slot"})}};
  for (const TargetResult& result : results) {
    for (size_t i = 0; i < result.slots.size(); ++i) {
      if (result.slots[i].impressions == 0) continue;
      section.tables[0].rows.push_back(
          EstimateRow({result.name, absl::StrCat(i + 1)}, result.slots[i], result.kind));
    }
  }
  return section;
}

ReportSection Replays(const Results& results) {
  ReportSection section{
      "Replay",
      "Each config learns only from the impressions that it would have chosen itself, so it sees "
      "far less traffic than it would live. The halves show how much its luck matters.",
      {{{"Target", "Replay", "Matches", "Random halves"}, 1}}};
  for (const TargetResult& result : results) {
    if (!result.replay) continue;
    const Estimates& replay = *result.replay;
    const auto [low, high] = std::ranges::minmax_element(result.replayed_halves);
    const bool has_halves = replay.doubt.empty() && !result.replayed_halves.empty();
    section.tables[0].rows.push_back(
        {result.name,
         replay.doubt.empty() && replay.snips ? Rate(*replay.snips) : "too few matches",
         absl::StrFormat("%.0f", replay.impressions),
         has_halves ? absl::StrCat(Rate(*low), " to ", Rate(*high)) : "-"});
  }
  return section;
}

ReportSection Weights(const Results& results) {
  ReportSection section{
      "Weights",
      "An impression's weight is the target's chance of showing that item in that slot, over the "
      "logger's. Weights should average 1. Unsupported is the target's share of items that the log "
      "never has in that slot.",
      {{{"Target", "Impressions", "Mean weight", "Max weight", "Matched rewards", "Unsupported"},
        1}},
      {{"Effective sample", "Decisions", "Impressions"},
       {"Where the weight lies", "Weight, as a power of 2", "% of all weight, up to there"}}};
  for (const TargetResult& result : results) {
    const Estimates& all = result.overall;
    section.tables[0].rows.push_back({result.name, absl::StrFormat("%.0f", all.impressions),
                                      absl::StrFormat("%.3f", all.mean_weight),
                                      absl::StrFormat("%.1f", all.max_weight),
                                      absl::StrFormat("%.8g", all.matched_rewards),
                                      absl::StrFormat("%.1f%%", 100 * all.unsupported_share)});
    if (result.kind == Target::Kind::kLogged) continue;
    auto& growth = section.charts[0].lines.emplace_back(LineChart::Line{result.name}).points;
    for (const auto& [decisions, so_far] : result.progress) {
      growth.emplace_back(decisions, so_far.effective_sample_size);
    }
    auto& spread = section.charts[1].lines.emplace_back(LineChart::Line{result.name}).points;
    double sum = 0;
    for (const auto& [power, weight] : result.weight_by_size)
      spread.emplace_back(power, sum += weight);
    for (auto& point : spread) point.second *= 100 / sum;
  }
  if (section.charts[0].lines.empty()) section.charts.clear();
  return section;
}

}  // namespace

std::vector<std::string> Cautions(const SurveyedLog& log, const Results& results) {
  std::vector<std::string> cautions;
  bool needs_exploring = false;
  for (const TargetResult& result : results) {
    if (result.overall.doubt.empty()) continue;
    cautions.push_back(absl::StrCat("For ", result.name,
                                    ", no estimate can be trusted: ", result.overall.doubt, "."));
    needs_exploring |= result.kind != Target::Kind::kLogged;
  }
  if (needs_exploring) {
    cautions.emplace_back("Use a longer log, or one that explores more: see policy.random_share.");
  }
  if (log.facts().without_candidates > 0) {
    cautions.push_back(absl::StrCat("Where the log names no candidates, all ", log.items().size(),
                                    " items are taken to be candidates."));
  }
  if (log.facts().rewards == 0) {
    cautions.push_back(absl::StrCat("The log has no reward of the type ", log.reward(), "."));
  }
  return cautions;
}

Report OffPolicyReport(const SurveyedLog& log, const Results& results) {
  const SurveyedLog::Facts& facts = log.facts();
  const std::string unit = absl::StrCat(log.reward() != "click"    ? log.reward()
                                        : facts.rewards_are_clicks ? "Clicks"
                                                                   : "Reward",
                                        " per 100 impressions");
  Report report{"What other policies would have won", {Overall(unit, results)}};
  report.sections[0].text =
      absl::StrCat(unit, ", with 95% intervals, from ", facts.decisions, " decisions, ",
                   facts.with_probabilities, " of them with probabilities. ",
                   absl::StrJoin(Cautions(log, results), " "));
  if (ReportSection replays = Replays(results); !replays.tables[0].rows.empty()) {
    report.sections.push_back(std::move(replays));
  }
  report.sections.push_back(Weights(results));
  if (facts.slot_count > 1) report.sections.push_back(BySlot(results));
  return report;
}

}  // namespace lede
