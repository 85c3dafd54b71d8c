#include "cli/simulate.h"

#include <iostream>

#include "absl/strings/str_format.h"
#include "base/status.h"
#include "cli/terminal.h"
#include "formats/config_file.h"
#include "formats/json.h"
#include "spdlog/spdlog.h"

namespace lede {
namespace {

constexpr auto kRight = TextColumn::Align::kRight;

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
    configs.push_back({name, config});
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
    if (!names.empty() || !scenario->world.held_out()) scenarios.push_back(*std::move(scenario));
  }
  return scenarios;
}

std::string Format(const v1::Estimate& estimate, double scale, int digits) {
  std::string text = absl::StrFormat("%.*f", digits, scale * estimate.mean());
  if (!estimate.has_standard_error()) return text;
  return absl::StrFormat("%s ± %.*f", text, digits, scale * estimate.standard_error());
}

void PrintSummary(const v1::SimulationResults& results) {
  std::vector<std::vector<std::string>> rows;
  for (const v1::WorldResults& world : results.worlds()) {
    for (const v1::ConfigResults& config : world.configs()) {
      const v1::Calibration& calibration = config.calibration();
      rows.push_back({world.world(), config.config(), Format(config.click_rate(), 100, 2),
                      Format(config.regret(), 1, 2), Format(config.gap_share(), 100, 1),
                      calibration.has_worst_ratio()
                          ? absl::StrFormat("%.3f", calibration.worst_ratio())
                          : "-"});
    }
  }
  std::cout << FormatTable({{"world"},
                            {"config"},
                            {"click rate %", kRight},
                            {"regret", kRight},
                            {"gap won %", kRight},
                            {"calibration", kRight}},
                           rows);
}

void PrintDeciles(const v1::SimulationResults& results) {
  std::vector<std::vector<std::string>> rows;
  for (const v1::WorldResults& world : results.worlds()) {
    for (const v1::ConfigResults& config : world.configs()) {
      for (const auto& decile : config.calibration().deciles()) {
        rows.push_back({world.world(), config.config(),
                        absl::StrFormat("%.0f", decile.impressions()),
                        absl::StrFormat("%.0f", decile.clicks()),
                        absl::StrFormat("%.3f", 100 * decile.predicted_ctr()),
                        absl::StrFormat("%.3f", 100 * decile.observed_ctr())});
      }
    }
  }
  std::cout << '\n'
            << FormatTable({{"world"},
                            {"config"},
                            {"impressions", kRight},
                            {"clicks", kRight},
                            {"predicted %", kRight},
                            {"observed %", kRight}},
                           rows);
}

}  // namespace

absl::Status RunSimulate(const SimulateOptions& options) {
  // Hundreds of engines start and stop, and none of them is the user's.
  spdlog::set_level(spdlog::level::off);
  LEDE_ASSIGN_OR_RETURN(const auto configs, LoadConfigs(options.configs));
  LEDE_ASSIGN_OR_RETURN(const auto scenarios, LoadScenarios(options.worlds));
  v1::SimulationResults results;
  for (const Scenario& scenario : scenarios) {
    LEDE_ASSIGN_OR_RETURN(*results.add_worlds(), Compare(scenario, configs, options.seeds));
  }
  if (options.json) {
    std::cout << ToJson(results, JsonZeros::kPrint) << '\n';
    return absl::OkStatus();
  }
  PrintSummary(results);
  if (options.calibration) PrintDeciles(results);
  return absl::OkStatus();
}

}  // namespace lede
