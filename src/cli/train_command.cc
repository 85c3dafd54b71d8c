#include <memory>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "cli/commands.h"
#include "cli/terminal.h"
#include "cli/train_flags.h"
#include "server/cores.h"
#include "train/factor_methods.h"

namespace lede {

void AddDatasetFlags(CLI::App& command, DatasetFlags& flags) {
  DatasetOptions& data = flags.options;
  command
      .add_option("events", data.events.path,
                  "CSV, TSV or JSON Lines of events, or an export; - for standard input")
      ->required();
  command.add_option("--items", data.items.path, "Items' topics, sources, entities and attributes")
      ->type_name("FILE");
  command.add_option("--users", data.users.path, "Users' attributes and factors")
      ->type_name("FILE");
  command.add_flag("--ratings", data.ratings, "Each event's value is a rating");
  command.add_flag("--skip-bad-rows", data.skip_bad_rows, "Leave out rows that cannot be read");
  AddRepeated(command, "--event-type", data.event_types, "NAME",
              "A type of event of your own, which counts as a click");
  AddRowFlags(command, data.events.rows, flags.time_zone);
  AddRepeated(command, "--item-column", data.items.rows.columns, "FIELD=HEADER",
              "As --column, for the items");
  AddRepeated(command, "--user-column", data.users.rows.columns, "FIELD=HEADER",
              "As --column, for the users");
}

void AddTrainFlags(CLI::App& command, TrainOptions& options, const TrainMethod* method) {
  const auto takes = [&](const char* flag) {
    return !method || absl::StrContains(method->flags, absl::StrCat(flag, " "));
  };
  const auto add_number = [&](const char* flag, auto& value, const CLI::Range& range,
                              const char* help) {
    if (takes(flag)) command.add_option(flag, value, help)->check(range);
  };
  add_number("--factors", options.factors, CLI::Range(1, kMostFactors), "Numbers in each vector");
  add_number("--segments", options.segments, CLI::Range(2, 1000), "The most segments to make");
  add_number("--passes", options.passes, CLI::Range(1, 10'000), "Passes over the rows");
  add_number("--regularization", options.regularization, CLI::Range(1e-3, 1e3),
             "Multiplies the pull of vectors towards their priors");
  if (takes("--loss")) {
    AddChoice(command, "--loss", options.loss,
              {{"squared", Loss::kSquared},
               {"classification", Loss::kClassification},
               {"bpr", Loss::kBpr},
               {"rank", Loss::kRank}},
              "What to minimise; by default, what suits the log");
  }
  if (takes("--commenters")) {
    command.add_flag("--commenters", options.commenters,
                     "Represent a story also by those who responded to it earlier");
  }
  if (takes("--no-users")) {
    command.add_flag_callback(
        "--no-users", [&options] { options.keep_users = false; },
        "Keep no user in the model; every reader is folded in");
  }
  options.threads = UsableCoreCount();
  command.add_option("--threads", options.threads, "By default, one for each core")
      ->check(CLI::Range(1, 1024));
  command.add_option("--seed", options.seed, "With one thread, a seed repeats exactly")
      ->capture_default_str();
}

void AddTrainCommand(CLI::App& app) {
  CLI::App& train = *app.add_subcommand("train", "Fit a model to a log of events");
  train.require_subcommand(1);
  train.footer(
      "Examples:\n"
      "  lede train factors clicks.csv -o monday.model\n"
      "  lede train factors comments.csv --items stories.csv --commenters --loss bpr -o c.model\n"
      "  lede train regression log.jsonl --items stories.csv --users users.csv -o r.model");
  for (const TrainMethod& method : TrainMethods()) {
    const auto options = std::make_shared<TrainCommandOptions>();
    options->method = method.name;
    CLI::App& command = *train.add_subcommand(method.name, method.summary);
    AddDatasetFlags(command, options->data);
    command.add_option("-o,--output", options->output, "The model file to write")
        ->type_name("FILE")
        ->required();
    AddTrainFlags(command, options->train, &method);
    command.add_flag("--json", options->json, "Print the summary as JSON");
    const std::string start = absl::StrCat("\n  lede train ", method.name);
    command.footer(absl::StrCat(
        "Examples:", start, " events.csv --items stories.csv --users users.csv -o monday.model",
        start, " log.tsv.gz --column user_id=visitor --column item_id=slug -o monday.model"));
    command.callback([options] { ExitOnError(Printable(RunTraining(*options))); });
  }
}

}  // namespace lede
