#include "eval/run.h"

#include <algorithm>
#include <cmath>

#include "base/status.h"
#include "eval/draws.h"
#include "eval/simulation.h"

namespace lede {
namespace {

// Midnight UTC on Monday 6 January 2025.
constexpr Micros kStart = 1'736'121'600 * kSecond;
constexpr double kBusiestHour = 15;
constexpr int64_t kMaxPeriods = 48;

// How many visits each step has. They add up to the world's.
std::vector<int64_t> SpreadVisits(const v1::World& world) {
  const Micros step = FromSeconds(world.step_seconds());
  std::vector<double> weight_so_far;
  double weight = 0;
  for (Micros time = 0; time < FromHours(world.hours()); time += step) {
    // The floor keeps a one-step world from having no weight at all.
    weight += std::max(1 + world.traffic_swing() * DailyWave(time + step / 2, kBusiestHour), 1e-9);
    weight_so_far.push_back(weight);
  }
  std::vector<int64_t> counts;
  int64_t served = 0;
  for (const double so_far : weight_so_far) {
    counts.push_back(std::llround(static_cast<double>(world.visits()) * so_far / weight) - served);
    served += counts.back();
  }
  return counts;
}

}  // namespace

absl::StatusOr<Run> PlayWorld(const Scenario& scenario, uint64_t seed, const std::string& module,
                              Player& player) {
  Simulation simulation(scenario, seed, kStart, module, player);
  const std::vector<int64_t> visit_counts = SpreadVisits(scenario.world);
  const int64_t step_count = std::ssize(visit_counts);
  Run run{.periods = std::vector<Tally>(std::min(step_count, kMaxPeriods))};
  for (int64_t step = 0; step < step_count; ++step) {
    const Micros now = kStart + step * FromSeconds(scenario.world.step_seconds());
    LEDE_ASSIGN_OR_RETURN(const Tally tally, simulation.Step(now, visit_counts[step]));
    run.total += tally;
    run.periods[step * std::ssize(run.periods) / step_count] += tally;
  }
  run.calibration = simulation.calibration();
  return run;
}

absl::StatusOr<Run> PlayWorld(const Scenario& scenario, uint64_t seed, const v1::Config& config) {
  v1::Config fitted = FitConfig(config, scenario.world);
  // Nothing reads them, and they would take most of the time.
  fitted.mutable_journal()->set_probabilities_per_second(0);
  const std::unique_ptr<Store> store = NewMemoryStore();
  LEDE_ASSIGN_OR_RETURN(const std::unique_ptr<Engine> engine,
                        Engine::Open(fitted, *store, {.client_clock = true, .seed = seed}));
  EnginePlayer player(*engine);
  return PlayWorld(scenario, seed, fitted.modules(0).name(), player);
}

}  // namespace lede
