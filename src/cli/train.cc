#include "cli/train.h"

#include <filesystem>
#include <fstream>
#include <iostream>
#include <utility>

#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "base/status.h"
#include "cli/terminal.h"
#include "formats/json.h"
#include "formats/output.h"
#include "trained/describe.h"
#include "trained/model_file.h"

namespace lede {
namespace {

// Of a list in the summary for people.
constexpr int kMostNamesShown = 12;

std::string ListSome(const Strings& names) {
  const int shown = std::min(names.size(), kMostNamesShown);
  return absl::StrCat(names.size(), ": ", absl::StrJoin(names.begin(), names.begin() + shown, ", "),
                      shown < names.size() ? ", ..." : "");
}

absl::Status PrintSummary(const v1::ModelSummary& summary, bool json) {
  const auto line = [&](const char* name, const absl::AlphaNum& value) {
    if (!json) std::cout << absl::StrFormat("%-16s%s\n", name, Printable(value.Piece()));
  };
  line("method", summary.method());
  line("width", summary.width());
  line("users", summary.user_count());
  line("items", summary.item_count());
  line("scores", summary.scores_are_log_odds() ? "log-odds of a click" : "not chances");
  for (const auto& [name, list] : {std::pair{"reader columns", &summary.reader_columns()},
                                   {"item columns", &summary.item_columns()},
                                   {"segments", &summary.segments()}}) {
    if (!list->empty()) line(name, ListSome(*list));
  }
  line("size", absl::StrFormat("%.1f MB", summary.file_bytes() / 1e6));
  if (summary.has_run()) {
    const v1::TrainingRun& run = summary.run();
    line("trained",
         absl::StrFormat("%.0f rows of %s, read in %.1f s and fitted in %.1f s", run.rows(),
                         run.responses(), run.read_seconds(), run.fit_seconds()));
  }
  if (json) std::cout << ToJson(summary, JsonZeros::kPrint) << '\n';
  if (!std::cout.flush()) return absl::DataLossError("cannot write to standard output");
  return absl::OkStatus();
}

absl::Status CheckOutputPath(const TrainCommandOptions& options) {
  if (options.output == "-" || options.output.ends_with(".gz")) {
    return Invalid("a model is a plain file; give -o a name such as monday.model");
  }
  const DatasetOptions& data = options.data.options;
  for (const DatasetFile* input : {&data.events, &data.items, &data.users}) {
    if (std::error_code error; std::filesystem::equivalent(input->path, options.output, error)) {
      return Invalid(options.output, " is also an input; give -o another name");
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Dataset> LoadDataset(DatasetFlags flags) {
  DatasetOptions& options = flags.options;
  if (!absl::LoadTimeZone(flags.time_zone, &options.events.rows.values.dates.zone)) {
    return Invalid("--timezone ", Quote(flags.time_zone),
                   " is unknown; give a name such as Europe/Paris");
  }
  for (DatasetFile* file : {&options.items, &options.users}) {
    file->rows.values = options.events.rows.values;
    file->rows.quoting = options.events.rows.quoting;
  }
  ProgressBar bar;
  options.note = [&](absl::string_view text) { bar.PrintLine(text); };
  options.progress = [&](int64_t rows, std::optional<double> share) { bar.Update(rows, share); };
  return ReadDataset(options);
}

void ShowProgress(ProgressBar& bar, TrainOptions& options) {
  // Whole lines, which also suit a log file.
  options.progress = [&bar, next = absl::InfinitePast()](const TrainProgress& progress) mutable {
    const bool is_one_of_many = progress.most_passes > 12 && progress.pass < progress.most_passes;
    if (is_one_of_many && absl::Now() < next) return;
    next = absl::Now() + absl::Seconds(1);
    bar.PrintLine(absl::StrCat("pass ", progress.pass, " of ", progress.most_passes,
                               progress.figure.empty() ? "" : ": ", progress.figure));
  };
}

absl::Status RunTraining(TrainCommandOptions options) {
  LEDE_RETURN_IF_ERROR(CheckOutputPath(options));
  // A bad path is found before the wait, and an interrupted run leaves nothing behind.
  LEDE_RETURN_IF_ERROR(Output::Open(options.output).status());
  const absl::Time start = absl::Now();
  LEDE_ASSIGN_OR_RETURN(const Dataset data, LoadDataset(options.data));
  const absl::Time read = absl::Now();
  ProgressBar bar;
  ShowProgress(bar, options.train);
  LEDE_ASSIGN_OR_RETURN(const v1::TrainedModel model,
                        Train(options.method, data, {}, options.train));

  v1::ModelSummary summary = DescribeModel(model);
  v1::TrainingRun& run = *summary.mutable_run();
  constexpr const char* kResponses[] = {"clicks", "impressions", "ratings"};
  run.set_responses(kResponses[static_cast<int>(data.responses)]);
  run.set_rows(static_cast<double>(data.rows.size()));
  run.set_read_seconds(absl::ToDoubleSeconds(read - start));
  run.set_fit_seconds(absl::ToDoubleSeconds(absl::Now() - read));

  LEDE_ASSIGN_OR_RETURN(const std::string file, EncodeModel(model));
  LEDE_ASSIGN_OR_RETURN(const auto output, Output::Open(options.output));
  LEDE_RETURN_IF_ERROR(output->Write(file));
  LEDE_RETURN_IF_ERROR(output->Commit());
  summary.set_file_bytes(file.size());
  return PrintSummary(summary, options.json);
}

absl::StatusOr<v1::TrainedModel> ReadModelFile(const std::string& path) {
  std::error_code error;
  const uintmax_t size = std::filesystem::file_size(path, error);
  if (error) return Invalid(path, ": ", error.message());
  if (size > TrainedModel::kMaxFileBytes) return Invalid(path, ": too large to be a model file");
  std::string file(size, 0);
  if (!std::ifstream(path, std::ios::binary).read(file.data(), std::ssize(file))) {
    return Invalid(path, ": cannot be read");
  }
  absl::StatusOr<v1::TrainedModel> model = DecodeModel(file);
  const absl::Status status = model.ok() ? CheckModel(*model) : model.status();
  if (!status.ok()) return Invalid(path, ": ", status.message());
  return model;
}

absl::Status ShowModelFile(const std::string& path, bool json) {
  LEDE_ASSIGN_OR_RETURN(const v1::TrainedModel model, ReadModelFile(path));
  v1::ModelSummary summary = DescribeModel(model);
  summary.set_file_bytes(std::filesystem::file_size(path));
  return PrintSummary(summary, json);
}

}  // namespace lede
