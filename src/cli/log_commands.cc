// The flags of the subcommands that write and read logs, together because CLI11 is slow to compile.

#include <algorithm>
#include <memory>
#include <thread>

#include "cli/commands.h"
#include "cli/eval_policy.h"
#include "cli/export.h"
#include "cli/flags.h"
#include "cli/terminal.h"

namespace lede {
namespace {

void AddFormat(CLI::App& command, std::optional<LogFormat>& format, const std::string& help) {
  const auto names = LogFormats();
  AddChoice(command, "--format", format, {names.begin(), names.end()}, help);
}

}  // namespace

void AddExportCommand(CLI::App& app) {
  auto options = std::make_shared<ExportOptions>();
  CLI::App& command =
      *app.add_subcommand("export", "Write what was shown, its probability and what came of it");
  command.footer(R"(Examples:
  lede export --module home --since 7d --until 30m -o week.jsonl.gz --items items.jsonl
  lede export --format open-bandit --since 2025-01-06 > log.csv
  lede export --format dsjson -o log.dsjson && vw --dsjson --ccb_explore_adf -q :: -d log.dsjson)");
  AddFormat(command, options->format, "By default, by the file's name, or else jsonl");
  command.add_option("-o,--output", options->path, "In place of standard output; .gz is gzipped")
      ->type_name("FILE");
  command.add_option("--items", options->items_path, "Also write the catalogue, as JSON Lines")
      ->type_name("FILE");
  command.add_option("--module", options->module, "By default, all")->type_name("NAME");
  command.add_option("--since", options->since, "A date, or an age such as 12h or 7d")
      ->type_name("WHEN");
  command.add_option("--until", options->until, "The same; 30m leaves time for the last clicks")
      ->type_name("WHEN");
  command.add_flag("--equal-weights", options->equal_weights,
                   "Thin the log to one sample_share, for tools that cannot weigh rows");
  AddServer(command, options->client);
  command.callback([options] { ExitOnError(Printable(RunExport(*options))); });
}

void AddEvalPolicyCommand(CLI::App& eval) {
  auto options = std::make_shared<EvalPolicyOptions>();
  options->method.thread_count = std::max(std::thread::hardware_concurrency(), 1U);
  CLI::App& command =
      *eval.add_subcommand("policy", "Tell from a log what other policies would have won");
  command.footer(R"(Examples:
  lede eval policy week.jsonl.gz --items items.jsonl --target new.txtpb --report new.html
  lede eval policy bts-men.csv.gz --format open-bandit --target uniform --json
  lede export --module home | lede eval policy - --target default --reward dwell)");
  command.add_option("FILE", options->path, "A log, which may be gzipped; - is standard input")
      ->required();
  AddFormat(command, options->format, "By default, by the file's first row");
  AddRepeated(command, "--target", options->targets, "uniform|logged|default|FILE",
              "May be repeated; by default, all three of the names");
  command.add_option("--items", options->items_path, "The items' content, as lede import reads it")
      ->type_name("FILE");
  command.add_option("--module", options->module, "Needed if the log has several")
      ->type_name("NAME");
  command.add_option("--arm", options->arm, "Use only this arm of an experiment")
      ->type_name("NAME");
  command.add_option("--report", options->report_path, "Also write a web page with plots")
      ->type_name("FILE.html");
  command.add_flag("--json", options->json, "Print all results as JSON, in place of tables");
  AddChoice(command, "--date-order", options->dates.order,
            {{"dmy", DateOptions::Order::kDayFirst}, {"mdy", DateOptions::Order::kMonthFirst}},
            "How to read 03/04/2024");
  command.option_defaults()->always_capture_default();
  command.add_option("--reward", options->reward, "The event to count, or whose values to sum")
      ->type_name("TYPE");
  command.add_option("--halves", options->method.halves, "How many random halves to replay")
      ->type_name("N")
      ->check(CLI::Range(0, 1000));
  command.add_option("--seed", options->method.seed, "For the targets' exploring, and the halves")
      ->type_name("N");
  command.add_option("--threads", options->method.thread_count, "How many passes to make at once")
      ->type_name("N")
      ->check(CLI::Range(1, 1024));
  command.callback([options] { ExitOnError(Printable(RunEvalPolicy(*options))); });
}

}  // namespace lede
