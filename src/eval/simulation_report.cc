#include "eval/simulation_report.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace lede {
namespace {

constexpr char kLegend[] =
    "Means over seeds, with standard errors. Click rate is clicks per slot shown. Regret is the "
    "clicks lost per 1,000 visits, against the best list for each reader. Gap won is 0% for random "
    "lists and 100% for the best. Calibration is predicted over observed clicks, in the worst "
    "decile that has 1,000 clicks.";

std::string Format(double value, int digits) { return absl::StrFormat("%.*f", digits, value); }

std::string Format(const v1::Estimate& estimate, double scale, int digits) {
  std::string mean = Format(scale * estimate.mean(), digits);
  if (!estimate.has_standard_error()) return mean;
  return absl::StrCat(mean, " ± ", Format(scale * estimate.standard_error(), digits));
}

ReportSection WorldSection(const v1::WorldResults& world) {
  LineChart click_rate{"Click rate", "Hour", "Clicks per 100 slots"};
  LineChart regret{"Cumulative regret", "Hour", "Clicks lost"};
  for (const v1::ConfigResults& config : world.configs()) {
    click_rate.lines.push_back({config.config()});
    regret.lines.push_back({config.config()});
    for (const v1::Period& period : config.periods()) {
      click_rate.lines.back().points.emplace_back(period.end_hour(), 100 * period.click_rate());
      regret.lines.back().points.emplace_back(period.end_hour(), period.cumulative_regret());
    }
  }
  return {.heading = world.world(), .text = world.description(), .charts = {click_rate, regret}};
}

}  // namespace

ReportTable SummaryTable(const v1::SimulationResults& results) {
  ReportTable table{{"World", "Config", "Click rate %", "Regret", "Gap won %", "Calibration"}, 2};
  for (const v1::WorldResults& world : results.worlds()) {
    for (const v1::ConfigResults& config : world.configs()) {
      const v1::Calibration& calibration = config.calibration();
      table.rows.push_back(
          {world.world(), config.config(), Format(config.click_rate(), 100, 2),
           Format(config.regret(), 1, 2), Format(config.gap_share(), 100, 1),
           calibration.has_worst_ratio() ? Format(calibration.worst_ratio(), 3) : "-"});
    }
  }
  return table;
}

ReportTable DecileTable(const v1::SimulationResults& results) {
  ReportTable table{{"World", "Config", "Impressions", "Clicks", "Predicted %", "Observed %"}, 2};
  for (const v1::WorldResults& world : results.worlds()) {
    for (const v1::ConfigResults& config : world.configs()) {
      for (const auto& decile : config.calibration().deciles()) {
        table.rows.push_back({world.world(), config.config(), Format(decile.impressions(), 0),
                              Format(decile.clicks(), 0), Format(100 * decile.predicted_ctr(), 3),
                              Format(100 * decile.observed_ctr(), 3)});
      }
    }
  }
  return table;
}

Report SimulationReport(const v1::SimulationResults& results) {
  Report report{"lede simulate"};
  report.sections.push_back({"Summary", kLegend, {SummaryTable(results)}});
  for (const v1::WorldResults& world : results.worlds()) {
    report.sections.push_back(WorldSection(world));
  }
  return report;
}

}  // namespace lede
