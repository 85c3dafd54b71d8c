#include <CLI/CLI.hpp>
#include <exception>
#include <iostream>

#include "absl/synchronization/mutex.h"
#include "base/allocator.h"
#include "cli/commands.h"

namespace lede {

void ExitOnError(const absl::Status& status) {
  if (status.ok()) return;
  std::cerr << "lede: " << status.message() << '\n';
  throw CLI::RuntimeError(1);
}

namespace {

int Run(int argc, char** argv) {
  CLI::App app("Chooses which stories each reader sees, and learns from their clicks.", "lede");
  app.set_version_flag("--version", "lede " LEDE_VERSION);
  app.require_subcommand(0, 1);
  app.footer("`lede SUBCOMMAND --help` gives each one's options, with examples.");
  AddServeCommand(app);
  AddImportCommand(app);
  AddRecommendCommand(app);
  AddNewsletterCommand(app);
  AddStatsCommand(app);
  AddExperimentsCommand(app);
  AddModelCommand(app);
  AddSimulateCommand(app);
  AddDemoCommand(app);
  AddTrainCommand(app);
  AddExportCommand(app);
  CLI::App& eval = *app.add_subcommand("eval", "Judge models and policies on past traffic");
  eval.require_subcommand(1);
  AddEvalPredictionCommand(eval);
  AddEvalPolicyCommand(eval);
  eval.footer(R"(Examples:
  lede eval prediction events.csv --items items.csv --report prediction.html
  lede eval policy log.csv --format open-bandit --target uniform)");
  CLI11_PARSE(app, argc, argv);
  if (!app.get_subcommands().empty()) return 0;
  std::cerr << app.help();
  return 2;
}

}  // namespace
}  // namespace lede

int main(int argc, char** argv) {
  // Debian's Abseil has it on even in release builds, where it slows every lock, gRPC's included.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  try {
    return lede::Run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "lede: " << error.what() << '\n';
    return 1;
  }
}
