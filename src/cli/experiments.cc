#include "cli/experiments.h"

#include <iostream>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "base/status.h"
#include "cli/terminal.h"
#include "formats/json.h"

namespace lede {
namespace {

constexpr auto kRight = TextColumn::Align::kRight;

std::string FormatArms(const v1::ExperimentResult& result) {
  std::vector<std::vector<std::string>> rows;
  for (const v1::ArmResult& arm : result.arms()) {
    rows.push_back(
        {arm.name(), absl::StrFormat("%.3g%%", 100 * arm.share()), absl::StrCat(arm.reader_count()),
         absl::StrCat(arm.impression_count()), absl::StrCat(arm.click_count()),
         rows.empty() ? "control"
                      : absl::AsciiStrToLower(v1::ArmResult::Verdict_Name(arm.verdict()))});
  }
  return FormatTable({{"ARM"},
                      {"SHARE", kRight},
                      {"READERS", kRight},
                      {"IMPRESSIONS", kRight},
                      {"CLICKS", kRight},
                      {"VERDICT ON " + Printable(result.goal())}},
                     std::move(rows));
}

std::string FormatMetrics(const v1::ExperimentResult& result) {
  std::vector<std::vector<std::string>> rows;
  for (int i = 0; i < result.arms(0).metrics_size(); ++i) {
    for (const v1::ArmResult& arm : result.arms()) {
      const v1::MetricResult& metric = arm.metrics(i);
      const bool is_rate = metric.name() == "ctr";
      const auto number = [&](double value, bool is_signed) {
        return absl::StrCat(
            is_signed && value >= 0 ? "+" : "",
            is_rate ? absl::StrFormat("%.3f%%", 100 * value) : absl::StrFormat("%#.4g", value));
      };
      const auto range = [&](bool is_there, const v1::Interval& interval, bool is_signed) {
        return is_there
                   ? number(interval.low(), is_signed) + " to " + number(interval.high(), is_signed)
                   : "too little data";
      };
      rows.push_back(
          {is_rate ? metric.name() : metric.name() + " per reader", arm.name(),
           number(metric.value(), false), range(metric.has_interval(), metric.interval(), false),
           &arm == &result.arms(0) ? ""
                                   : range(metric.has_difference(), metric.difference(), true)});
    }
  }
  return FormatTable(
      {{"METRIC"}, {"ARM"}, {"VALUE", kRight}, {"95% INTERVAL"}, {"LESS THE CONTROL"}},
      std::move(rows));
}

void Print(const v1::ExperimentResult& result) {
  std::string heading = absl::StrCat(
      result.name(), " in ", result.module(), ": from ", FormatMinute(result.start_time()),
      result.has_end_time() ? " to " + FormatMinute(result.end_time()) : ", running");
  if (!result.promoted_arm().empty()) heading += ", then promoted " + result.promoted_arm();
  std::cout << Printable(heading) << "\n\n" << FormatArms(result) << '\n' << FormatMetrics(result);
  for (const std::string& warning : result.warnings())
    std::cout << "\nWarning: " << Printable(warning) << '\n';
}

}  // namespace

absl::Status PrintExperiments(const ExperimentsOptions& options) {
  v1::ListExperimentsRequest request;
  request.set_module(options.module);
  request.set_name(options.name);
  LEDE_ASSIGN_OR_RETURN(const Client client, Client::Connect(options.client));
  LEDE_ASSIGN_OR_RETURN(const auto response, client.Call(request));
  if (options.json) {
    std::cout << ToJson(response, JsonZeros::kPrint) << '\n';
    return absl::OkStatus();
  }
  if (response.experiments().empty())
    std::cout << "No such experiment has run. Add one to a module in the config.\n";
  const char* gap = "";
  for (const v1::ExperimentResult& result : response.experiments()) {
    std::cout << std::exchange(gap, "\n");
    Print(result);
  }
  return absl::OkStatus();
}

}  // namespace lede
