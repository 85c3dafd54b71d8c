// How often offline intervals cover what a target then wins live, on simulated portals.

#include <map>

#include "absl/flags/flag.h"
#include "eval/off_policy.h"
#include "tests/bench/program.h"
#include "tests/eval/logged_world.h"

ABSL_FLAG(std::string, world, "", "The portal, in Protobuf text");
ABSL_FLAG(std::string, logger, "", "The settings of the module that makes the log");
ABSL_FLAG(std::string, journal, "", "The settings of its journal");
ABSL_FLAG(std::string, target, "", "The settings of a module to evaluate, beside uniform");
ABSL_FLAG(bool, replay, false, "Replay it, and compare with a live run of as much traffic");
ABSL_FLAG(uint64_t, first_seed, 1, "");
ABSL_FLAG(uint64_t, seeds, 100, "");

namespace lede {
namespace {

using Counts = std::map<std::string, double>;

void Count(const std::string& name, const Estimate& estimate, double live, Counts& counts) {
  counts[name + ".runs"] += 1;
  counts[name + ".above"] += estimate.low > live ? 1 : 0;
  counts[name + ".below"] += estimate.high < live ? 1 : 0;
  counts[name + ".ratio"] += estimate.value / live;
  counts[name + ".width"] += (estimate.high - estimate.low) / live;
}

absl::Status Try(Scenario scenario, uint64_t seed, Counts& counts) {
  const std::string journal = "journal { " + absl::GetFlag(FLAGS_journal) + " }";
  SurveyedLog log;
  LEDE_RETURN_IF_ERROR(
      LoggedWorld(scenario, seed, HomeConfig(absl::GetFlag(FLAGS_logger), journal)).Survey(log));
  const bool replays = absl::GetFlag(FLAGS_replay);
  std::vector<Target> targets = {
      {"uniform", Target::Kind::kUniform, HomeConfig("policy { name: 'uniform' }")}};
  if (const std::string settings = absl::GetFlag(FLAGS_target); !settings.empty()) {
    targets.push_back({"target", Target::Kind::kConfig, HomeConfig(settings)});
  }
  LEDE_ASSIGN_OR_RETURN(
      const auto results,
      EvaluatePolicies(log, targets, {.replays = replays, .halves = 0, .seed = seed}));
  for (size_t i = 0; i < targets.size(); ++i) {
    const double live = LiveRate(scenario, seed, targets[i].config);
    const Estimates& all = results[i].overall;
    if (!all.doubt.empty() || !all.snips) continue;
    Count(targets[i].name + ".ips", all.ips, live, counts);
    Count(targets[i].name + ".snips", *all.snips, live, counts);
    Count(targets[i].name + ".doubly_robust", all.doubly_robust, live, counts);
  }
  if (const auto& replay = results.back().replay; replay && replay->snips) {
    scenario.world.set_visits(static_cast<int64_t>(replay->impressions) / log.facts().slot_count);
    Count("target.replay", *replay->snips, LiveRate(scenario, seed, targets.back().config), counts);
  }
  return absl::OkStatus();
}

absl::Status Measure() {
  Scenario scenario;
  LEDE_RETURN_IF_ERROR(ParseTextFormat("world", absl::GetFlag(FLAGS_world), scenario.world));
  Counts counts;
  for (uint64_t i = 0; i < absl::GetFlag(FLAGS_seeds); ++i) {
    LEDE_RETURN_IF_ERROR(Try(scenario, absl::GetFlag(FLAGS_first_seed) + i, counts));
  }
  for (const auto& [name, count] : counts) PrintFigure(name, count);
  return absl::OkStatus();
}

}  // namespace
}  // namespace lede

int main(int argc, char** argv) { return lede::RunProgram(argc, argv, lede::Measure); }
