#include "cli/eval_policy.h"

#include <algorithm>
#include <filesystem>
#include <iostream>

#include "base/checks.h"
#include "base/status.h"
#include "cli/progress_bar.h"
#include "cli/report_output.h"
#include "cli/terminal.h"
#include "eval/off_policy_report.h"
#include "formats/config_file.h"
#include "formats/rows.h"

namespace lede {
namespace {

absl::Status InFile(const std::string& path, const absl::Status& status) {
  return status.ok() ? status
                     : absl::Status(status.code(), absl::StrCat(path, ": ", status.message()));
}

// The logger's own result always comes first, as the one to beat.
absl::StatusOr<std::vector<Target>> LoadTargets(std::vector<std::string> names) {
  if (names.empty()) names = {"default", "uniform"};
  std::vector<Target> targets = {{"logged", Target::Kind::kLogged}};
  for (const std::string& name : names) {
    if (name == "logged") continue;
    Target& target = targets.emplace_back(Target{Printable(name)});
    if (name == "uniform") target.kind = Target::Kind::kUniform;
    if (name == "uniform" || name == "default") continue;
    if (std::error_code ignored; !std::filesystem::exists(name, ignored)) {
      return Invalid("there is no file ", Quote(name), "; a --target is uniform, logged, default ",
                     "or a config file");
    }
    LEDE_ASSIGN_OR_RETURN(target.config, ReadConfigFile(name));
  }
  return targets;
}

class Contents final : public RowSink {
 public:
  explicit Contents(SurveyedLog& log) : log_(log) {}

  absl::Status Accept(int64_t line, std::unique_ptr<google::protobuf::Message> row) override {
    auto& item = static_cast<v1::Item&>(*row);
    if (item.id().empty()) return Refuse(line, "id is empty");
    log_.Describe(std::move(item));
    return absl::OkStatus();
  }
  absl::Status Refuse(int64_t line, absl::string_view reason) override {
    return Invalid("line ", line, ": ", reason);
  }
  void Note(absl::string_view /*text*/) override {}

 private:
  SurveyedLog& log_;
};

absl::Status ReadItems(const EvalPolicyOptions& options, SurveyedLog& log) {
  if (options.items_path.empty()) return absl::OkStatus();
  LEDE_ASSIGN_OR_RETURN(const std::unique_ptr<Input> input, Input::Open(options.items_path));
  Contents contents(log);
  RowOptions rows;
  rows.values.dates = options.dates;
  return ReadRows(*input, {&v1::UpsertItemsRequest::default_instance(), {"id"}}, rows, contents);
}

absl::Status ReadDecisions(const EvalPolicyOptions& options, bool needs_context, SurveyedLog& log) {
  LEDE_ASSIGN_OR_RETURN(const std::unique_ptr<Input> input, Input::Open(options.path));
  LEDE_ASSIGN_OR_RETURN(const auto reader,
                        DecisionReader::Open(*input, options.format, options.dates));
  ProgressBar bar;
  int64_t count = 0;
  for (v1::LoggedDecision decision;; ++count) {
    LEDE_ASSIGN_OR_RETURN(const bool found, reader->Next(decision));
    if (!found) break;
    if (count % 4096 == 0) bar.Update(count, input->share_read());
    if (!options.module.empty() && decision.module() != options.module) continue;
    if (!options.arm.empty() && decision.arm() != options.arm) continue;
    if (!needs_context) {
      decision.clear_attributes();
      decision.clear_features();
    }
    LEDE_RETURN_IF_ERROR(log.Add(decision));
  }
  if (log.facts().impressions > 0) return absl::OkStatus();
  const bool is_narrowed = count > 0 && (!options.module.empty() || !options.arm.empty());
  return Invalid("the log has no impressions", is_narrowed ? " of that --module and --arm" : "");
}

}  // namespace

absl::Status RunEvalPolicy(const EvalPolicyOptions& options) {
  LEDE_ASSIGN_OR_RETURN(const std::vector<Target> targets, LoadTargets(options.targets));
  LEDE_RETURN_IF_ERROR(CheckReportPath(options.report_path));
  SurveyedLog log(options.reward);
  LEDE_RETURN_IF_ERROR(InFile(options.items_path, ReadItems(options, log)));
  const bool has_config = std::ranges::count(targets, Target::Kind::kConfig, &Target::kind) > 0;
  LEDE_RETURN_IF_ERROR(InFile(options.path, ReadDecisions(options, has_config, log)));
  if (log.facts().with_probabilities == 0 && targets.size() > 1) {
    return Invalid(options.path, ": no decision has probabilities, so only --target logged can be ",
                   "evaluated; see journal.probabilities_per_second");
  }
  ProgressBar bar;
  OffPolicyOptions method = options.method;
  method.progress = [&](double share) {
    bar.Update(static_cast<int64_t>(share * static_cast<double>(log.facts().decisions)), share);
  };
  LEDE_ASSIGN_OR_RETURN(const auto results, EvaluatePolicies(log, targets, method));
  bar.Erase();
  const Report report = OffPolicyReport(log, results);
  if (options.json) {
    std::cout << OffPolicyJson(log, results);
  } else {
    std::cout << Printable(report.sections[0].text) << "\n\n";
    PrintTables(report);
  }
  return WriteReport(options.report_path, report);
}

}  // namespace lede
