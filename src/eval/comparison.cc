#include "eval/comparison.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <thread>

#include "base/status.h"
#include "eval/run.h"

namespace lede {
namespace {

absl::StatusOr<std::vector<Run>> PlaySeeds(const Scenario& scenario, const v1::Config& config,
                                           const Seeds& seeds) {
  std::vector<absl::StatusOr<Run>> outcomes(seeds.count);
  std::atomic<size_t> next = 0;
  std::vector<std::thread> threads(std::min(seeds.thread_count, seeds.count));
  for (std::thread& thread : threads) {
    thread = std::thread([&] {
      for (size_t i = next++; i < seeds.count; i = next++) {
        outcomes[i] = PlayWorld(scenario, seeds.first + i, config);
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  std::vector<Run> runs;
  for (absl::StatusOr<Run>& outcome : outcomes) {
    LEDE_ASSIGN_OR_RETURN(runs.emplace_back(), std::move(outcome));
  }
  return runs;
}

v1::Estimate Estimate(const std::vector<Run>& runs, double (Tally::*measure)() const) {
  const auto count = static_cast<double>(runs.size());
  v1::Estimate estimate;
  for (const Run& run : runs) estimate.add_by_seed((run.total.*measure)());
  double mean = 0;
  for (const double value : estimate.by_seed()) mean += value / count;
  double squares = 0;
  for (const double value : estimate.by_seed()) squares += std::pow(value - mean, 2);
  estimate.set_mean(mean);
  if (count > 1) estimate.set_standard_error(std::sqrt(squares / (count - 1) / count));
  return estimate;
}

v1::ConfigResults Summarize(const std::vector<Run>& runs, double hours) {
  v1::ConfigResults results;
  *results.mutable_click_rate() = Estimate(runs, &Tally::ClickRate);
  *results.mutable_regret() = Estimate(runs, &Tally::RegretPerThousand);
  *results.mutable_gap_share() = Estimate(runs, &Tally::GapShare);

  CalibrationTally calibration;
  std::vector<Tally> periods(runs.front().periods.size());
  for (const Run& run : runs) {
    calibration += run.calibration;
    for (size_t i = 0; i < periods.size(); ++i) periods[i] += run.periods[i];
  }
  *results.mutable_calibration() = calibration.ByDecile();
  double regret = 0;
  for (const Tally& tally : periods) {
    regret += tally.regret / static_cast<double>(runs.size());
    v1::Period& period = *results.add_periods();
    period.set_end_hour(hours * results.periods_size() / static_cast<double>(periods.size()));
    period.set_click_rate(tally.ClickRate());
    period.set_cumulative_regret(regret);
  }
  return results;
}

}  // namespace

absl::StatusOr<v1::WorldResults> Compare(const Scenario& scenario,
                                         const std::vector<NamedConfig>& configs,
                                         const Seeds& seeds) {
  v1::WorldResults results;
  results.set_world(scenario.name);
  results.set_description(scenario.world.description());
  for (const auto& [name, config] : configs) {
    const absl::StatusOr<std::vector<Run>> runs = PlaySeeds(scenario, config, seeds);
    if (!runs.ok()) return Invalid(name, " in ", scenario.name, ": ", runs.status().message());
    v1::ConfigResults& summary = *results.add_configs() = Summarize(*runs, scenario.world.hours());
    summary.set_config(name);
  }
  return results;
}

}  // namespace lede
