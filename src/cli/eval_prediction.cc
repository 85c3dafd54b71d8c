#include "cli/eval_prediction.h"

#include <algorithm>
#include <filesystem>
#include <iostream>

#include "base/status.h"
#include "cli/report_output.h"
#include "cli/terminal.h"
#include "eval/prediction_report.h"
#include "formats/json.h"

namespace lede {
namespace {

absl::StatusOr<v1::PredictionResults> JudgeLog(const std::string& path) {
  const auto input = Input::Open(path);
  auto results = input.ok() ? JudgeLoggedPredictions(**input) : input.status();
  if (!results.ok()) return Invalid(path, ": ", results.status().message());
  return results;
}

absl::StatusOr<v1::PredictionResults> CompareMethods(EvalPredictionOptions& options) {
  ProgressBar bar;
  std::vector<Contender>& contenders = options.methods;
  if (std::ranges::count(contenders, kPopularity, &Contender::method) == 0) {
    contenders.insert(contenders.begin(), {kPopularity, kPopularity});
  }
  for (Contender& contender : contenders) ShowProgress(bar, contender.training);
  for (const std::string& path : options.model_paths) {
    contenders.push_back({Printable(path)});
    LEDE_ASSIGN_OR_RETURN(contenders.back().model, ReadModelFile(path));
  }
  LEDE_ASSIGN_OR_RETURN(const Dataset data, LoadDataset(options.data));
  PredictionOptions prediction = options.prediction;
  prediction.progress = [&bar](const std::string& label) { bar.PrintLine("Trying " + label); };
  return ComparePredictions(data, contenders, prediction);
}

absl::Status CheckReportIsNoInput(const EvalPredictionOptions& options) {
  const DatasetOptions& data = options.data.options;
  std::vector<std::string> inputs = options.model_paths;
  inputs.insert(inputs.end(), {data.events.path, data.items.path, data.users.path});
  for (const std::string& input : inputs) {
    if (std::error_code error; std::filesystem::equivalent(input, options.report_path, error)) {
      return Invalid(input, " is also an input; give --report another name");
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status RunEvalPrediction(EvalPredictionOptions options) {
  LEDE_RETURN_IF_ERROR(CheckReportIsNoInput(options));
  LEDE_RETURN_IF_ERROR(CheckReportPath(options.report_path));
  LEDE_ASSIGN_OR_RETURN(
      const v1::PredictionResults results,
      options.logged ? JudgeLog(options.data.options.events.path) : CompareMethods(options));
  const Report report = PredictionReport(results);
  if (options.json) {
    std::cout << ToJson(results, JsonZeros::kPrint) << '\n';
  } else {
    std::cout << DescribeTest(results) << "\n\n";
    PrintTables(report);
    if (!results.notes().empty()) std::cout << '\n';
    for (const std::string& note : results.notes()) std::cout << note << '\n';
  }
  return WriteReport(options.report_path, report);
}

}  // namespace lede
