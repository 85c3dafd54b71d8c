// The flags of the subcommands that call a daemon, together because CLI11 is slow to compile.

#include <memory>

#include "cli/commands.h"
#include "cli/experiments.h"
#include "cli/flags.h"
#include "cli/import.h"
#include "cli/look.h"
#include "cli/models.h"
#include "cli/newsletter.h"
#include "cli/terminal.h"
#include "cli/train.h"

namespace lede {
namespace {

void AddAskingFlags(CLI::App& command, ClientOptions& client, bool& json) {
  AddServer(command, client);
  command.add_flag("--json", json, "Print the whole reply as the HTTP API does");
}

void AddLookFlags(CLI::App& command, LookOptions& options) {
  command.add_option("module,-m,--module", options.module, "The module")->capture_default_str();
  command.add_option("--arm", options.arm, "This arm of the module's experiment");
  AddAskingFlags(command, options.client, options.json);
}

void AddReadingFlags(CLI::App& command, ImportOptions& options) {
  AddRowFlags(command, options.rows, options.time_zone);
  AddRepeated(command, "--pool", options.pools, "NAME", "Put every item in this pool");
  command.add_option_function<std::string>(
      "--id-prefix", [&options](const std::string& prefix) { options.feed.id_prefix = prefix; },
      "Goes before a feed's ids that are not URIs, in place of the site's host");
  command.add_option("--base-url", options.feed.base_url, "Resolves a feed's relative links");
}

}  // namespace

void AddImportCommand(CLI::App& app) {
  const auto options = std::make_shared<ImportOptions>();
  CLI::App& command = *app.add_subcommand("import", "Send a file of items, users or events");
  command.add_option("kind", options->kind, "What the file holds")
      ->required()
      ->check(CLI::IsMember({"items", "users", "events", "feed"}));
  command
      .add_option("file", options->path,
                  "CSV, TSV or JSON Lines; for feed, a file or URL of RSS, Atom or JSON Feed; - "
                  "for standard input")
      ->required();
  AddServer(command, options->client);
  AddReadingFlags(command, *options);
  command.add_flag("--dry-run", options->dry_run, "Print the rows as JSON Lines, and send nothing");
  command
      .add_option("--every", options->every_seconds,
                  "Read the feed again and again, this far apart")
      ->type_name("SECONDS")
      ->check(CLI::Range(0.1, 1e7));
  command.add_option("--list-errors", options->listed_errors, "Refused rows to list; 0 for all")
      ->check(CLI::NonNegativeNumber)
      ->capture_default_str();
  command
      .add_option("--retry-seconds", options->client.retry_seconds,
                  "How long to wait for a daemon that goes away")
      ->check(CLI::NonNegativeNumber)
      ->capture_default_str();
  command.footer(
      "Examples:\n"
      "  lede import items stories.csv --column id=slug --pool front\n"
      "  lede import events clicks.tsv --set type=click --set module=home\n"
      "  lede import feed https://example.org/rss --pool world --every 300");
  command.callback([options] { ExitOnError(Printable(Import(*options))); });
}

void AddRecommendCommand(CLI::App& app) {
  const auto options = std::make_shared<RecommendOptions>();
  CLI::App& command = *app.add_subcommand("recommend", "Show a module's ranking, counting nothing");
  AddLookFlags(command, *options);
  command.add_option("-n,--count", options->count, "Slots to fill")->capture_default_str();
  command.add_option("-u,--user", options->user_id, "The reader's user_id");
  command.add_option("--session", options->session_id, "The reader's session_id");
  command.add_option("--context", options->context_item_id, "The story whose page this is");
  AddRepeated(command, "--attribute", options->attributes, "NAME=VALUE", "A fact about the visit");
  AddRepeated(command, "--pool", options->pools, "NAME", "Only items in this pool");
  AddRepeated(command, "--filter", options->filter, "NAME=VALUE", "Only items with this attribute");
  AddRepeated(command, "--exclude", options->exclude_ids, "ID", "Leave out this item");
  command.add_flag("--explain", options->explain,
                   "Explore, and show why each item is there and its chance of its slot");
  command.add_flag("--live", options->live, "Make a real decision, which counts as impressions");
  command.footer("Example:\n  lede recommend home --user u42 --filter language=en -n 5");
  command.callback([options] { ExitOnError(Printable(PrintRecommendations(*options))); });
}

void AddNewsletterCommand(CLI::App& app) {
  const auto options = std::make_shared<NewsletterOptions>();
  CLI::App& command = *app.add_subcommand("newsletter", "Print a personal list for each reader");
  command.add_option("module", options->module, "The module")->required();
  command.add_option(
      "file", options->path,
      "CSV, TSV or JSON Lines with an id for each reader; by default, all stored users");
  AddServer(command, options->client);
  command.add_option("-n,--count", options->count, "Slots to fill")->capture_default_str();
  command.add_flag("--dry-run", options->dry_run, "Do not explore, and count nothing");
  command.footer("Example:\n  lede newsletter weekly subscribers.csv -n 8 > lists.jsonl");
  command.callback([options] { ExitOnError(Printable(PrintNewsletter(*options))); });
}

void AddStatsCommand(CLI::App& app) {
  const auto options = std::make_shared<StatsOptions>();
  CLI::App& command = *app.add_subcommand("stats", "Show each item's counts and click rate");
  AddLookFlags(command, *options);
  AddRepeated(command, "--item", options->item_ids, "ID", "Only this item, live or not");
  command.add_option("-n,--limit", options->limit, "Rows of the table; 0 for all")
      ->check(CLI::NonNegativeNumber)
      ->capture_default_str();
  command.footer("Example:\n  lede stats home --item a1 --item a2");
  command.callback([options] { ExitOnError(Printable(PrintStats(*options))); });
}

void AddExperimentsCommand(CLI::App& app) {
  const auto options = std::make_shared<ExperimentsOptions>();
  CLI::App& command = *app.add_subcommand("experiments", "Show how each arm of an A/B test does");
  command.add_option("module,-m,--module", options->module, "Only those of this module");
  command.add_option("--name", options->name, "Only those of this name");
  AddAskingFlags(command, options->client, options->json);
  command.footer("Example:\n  lede experiments home --name explorer");
  command.callback([options] { ExitOnError(Printable(PrintExperiments(*options))); });
}

void AddModelCommand(CLI::App& app) {
  const auto options = std::make_shared<ModelOptions>();
  CLI::App& model = *app.add_subcommand("model", "Swap trained models in a running daemon");
  model.require_subcommand(1);
  model.footer(
      "Examples:\n"
      "  lede model load monday.model\n"
      "  lede model load monday.model --name challenger\n"
      "  lede model rollback");
  const auto add = [&](const char* name, const char* help, auto run) -> CLI::App& {
    CLI::App& command = *model.add_subcommand(name, help);
    if (run != ListModels)
      command.add_option("--name", options->name, "What modules know it by")->capture_default_str();
    AddAskingFlags(command, options->client, options->json);
    return *command.callback([options, run] { ExitOnError(Printable(run(*options))); });
  };
  add("load", "Validate a file from `lede train`, and serve it", LoadModel)
      .add_option("file", options->path, "The model")
      ->required();
  add("rollback", "Undo the last load or unload", RollBackModel);
  add("unload", "Serve without the model", UnloadModel);
  add("list", "Show the models that are loaded", ListModels);
  CLI::App& show = *model.add_subcommand("show", "Describe a model file; needs no daemon");
  show.add_option("file", options->path, "The model")->required();
  show.add_flag("--json", options->json, "Print all of it");
  show.callback([options] { ExitOnError(Printable(ShowModelFile(options->path, options->json))); });
}

}  // namespace lede
