#include <algorithm>
#include <memory>

#include "absl/strings/ascii.h"
#include "base/status.h"
#include "cli/commands.h"
#include "cli/eval_prediction.h"
#include "cli/terminal.h"
#include "cli/train_flags.h"
#include "server/cores.h"

namespace lede {
namespace {

std::string MethodNames() {
  std::string names;
  for (const auto& [name, make] : Baselines()) absl::StrAppend(&names, " ", name);
  for (const TrainMethod& method : TrainMethods()) absl::StrAppend(&names, " ", method.name);
  return names;
}

// Takes a method's name, and then its flags as `lede train` has them.
absl::StatusOr<Contender> ParseMethod(const std::string& text, const PredictionOptions& options) {
  const std::string whole(absl::StripAsciiWhitespace(text));
  Contender contender{Printable(whole), whole.substr(0, whole.find(' '))};
  CLI::App flags;
  flags.set_help_flag();
  const std::span<const TrainMethod> methods = TrainMethods();
  const auto method = std::ranges::find(methods, contender.method, &TrainMethod::name);
  if (method != methods.end()) {
    AddTrainFlags(flags, contender.training, &*method);
  } else if (!Baselines().contains(contender.method)) {
    return Invalid("--method ", Quote(text), " is none of:", MethodNames());
  }
  contender.training.threads = options.threads;
  contender.training.seed = options.split.seed;
  try {
    flags.parse(whole.substr(contender.method.size()));
  } catch (const CLI::ParseError& error) {
    return Invalid("--method ", Quote(text), ": ", error.what());
  }
  return contender;
}

absl::Status Run(EvalPredictionOptions options, std::vector<std::string> methods, bool has_split) {
  if (methods.empty() && options.model_paths.empty()) methods = {"factors"};
  for (const std::string& method : methods) {
    LEDE_ASSIGN_OR_RETURN(options.methods.emplace_back(), ParseMethod(method, options.prediction));
  }
  const bool trains = std::ranges::any_of(options.methods, [](const Contender& contender) {
    return !Baselines().contains(contender.method);
  });
  if (!trains && !has_split && !options.model_paths.empty())
    options.prediction.split.test_share = 1;
  return RunEvalPrediction(std::move(options));
}

}  // namespace

void AddEvalPredictionCommand(CLI::App& eval) {
  const auto options = std::make_shared<EvalPredictionOptions>();
  const auto methods = std::make_shared<std::vector<std::string>>();
  PredictionOptions& prediction = options->prediction;
  prediction.threads = UsableCoreCount();
  CLI::App& command = *eval.add_subcommand("prediction", "Compare how well methods predict a log");
  command.footer(R"(Examples:
  lede eval prediction events.csv --items stories.csv --report prediction.html
  lede eval prediction comments.csv --method memory --method "factors --loss bpr --commenters"
  lede eval prediction tuesday.csv --model monday.model
  lede eval prediction export.jsonl --logged

Methods:
 )" + MethodNames());
  AddDatasetFlags(command, options->data);
  AddRepeated(command, "--method", *methods, "'NAME [FLAGS]'",
              "To train and test, with flags as for `lede train`; by default, factors");
  AddRepeated(command, "--model", options->model_paths, "FILE",
              "To test; if nothing is trained, on the whole log");
  AddChoice(command, "--split", prediction.split.kind,
            {{"time", SplitOptions::Kind::kTime}, {"random", SplitOptions::Kind::kRandom}},
            "Test on the latest rows, as by default, or on random ones");
  command.add_option("--report", options->report_path, "Also write a web page with plots")
      ->type_name("FILE.html");
  command.add_flag("--json", options->json, "Print all results as JSON, in place of tables");
  command
      .add_option("--negatives", prediction.negatives, "Drawn for each click; by default, up to 50")
      ->check(CLI::Range(1, 1000));
  command.option_defaults()->always_capture_default();
  command.add_option("--test-share", prediction.split.test_share, "Of the rows")
      ->check(CLI::Range(0.001, 1.0));
  command.add_option("--list-length", prediction.list_length, "For precision, nDCG and the like")
      ->check(CLI::Range(1, kMaxSlots));
  command.add_option("--lists", prediction.most_lists, "The most readers to make lists for")
      ->check(CLI::Range(1, 100'000'000));
  command.add_option("--seed", prediction.split.seed, "With one thread, a seed repeats exactly");
  command.add_option("--threads", prediction.threads, "By default, one for each core")
      ->check(CLI::Range(1, 1024));
  command
      .add_flag("--logged", options->logged, "Judge the ctr that the daemon logged, in an export")
      ->excludes("--method", "--model", "--split", "--test-share", "--items", "--users",
                 "--ratings");
  command.callback([options, methods, &command] {
    const bool has_split = command.count("--test-share") + command.count("--split") > 0;
    ExitOnError(Printable(Run(*options, *methods, has_split)));
  });
}

}  // namespace lede
