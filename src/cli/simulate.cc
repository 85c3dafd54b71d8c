#include "cli/simulate.h"

#include <iostream>

#include "base/status.h"
#include "cli/report_output.h"
#include "cli/terminal.h"
#include "eval/simulation_report.h"
#include "formats/config_file.h"
#include "formats/json.h"
#include "spdlog/spdlog.h"

namespace lede {
namespace {

absl::StatusOr<std::vector<NamedConfig>> LoadConfigs(std::vector<std::string> names) {
  if (names.empty()) names = {"default", "uniform"};
  std::vector<NamedConfig> configs;
  for (const std::string& name : names) {
    v1::Config config;
    if (name == "uniform") {
      v1::ModuleConfig& module = *config.add_modules();
      module.set_name("home");
      module.mutable_policy()->set_name("uniform");
    } else if (name != "default") {
      LEDE_ASSIGN_OR_RETURN(config, ReadConfigFile(name));
    }
    configs.push_back({Printable(name), config});
  }
  return configs;
}

absl::StatusOr<std::vector<Scenario>> LoadScenarios(const std::vector<std::string>& names) {
  std::vector<Scenario> scenarios;
  for (const std::string& name : names.empty() ? BuiltInWorlds() : names) {
    absl::StatusOr<Scenario> scenario = LoadScenario(name);
    if (names.empty() && absl::IsFailedPrecondition(scenario.status())) {
      std::cerr << "Skipping " << name << ": " << Printable(scenario.status().message()) << '\n';
      continue;
    }
    LEDE_RETURN_IF_ERROR(scenario.status());
    scenario->name = Printable(name);
    scenario->world.set_description(Printable(scenario->world.description()));
    if (!names.empty() || !scenario->world.held_out()) scenarios.push_back(*std::move(scenario));
  }
  return scenarios;
}

}  // namespace

absl::Status RunSimulate(const SimulateOptions& options) {
  // Hundreds of engines start and stop, and none of them is the user's.
  spdlog::set_level(spdlog::level::off);
  LEDE_ASSIGN_OR_RETURN(const auto configs, LoadConfigs(options.configs));
  LEDE_ASSIGN_OR_RETURN(const auto scenarios, LoadScenarios(options.worlds));
  LEDE_RETURN_IF_ERROR(CheckReportPath(options.report_path));

  v1::SimulationResults results;
  for (const Scenario& scenario : scenarios) {
    LEDE_ASSIGN_OR_RETURN(*results.add_worlds(), Compare(scenario, configs, options.seeds));
  }
  if (options.json) {
    std::cout << ToJson(results, JsonZeros::kPrint) << '\n';
  } else {
    PrintTable(SummaryTable(results));
    if (options.calibration) {
      std::cout << '\n';
      PrintTable(DecileTable(results));
    }
  }
  return WriteReport(options.report_path, SimulationReport(results));
}

}  // namespace lede
