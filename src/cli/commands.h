#pragma once

#include "absl/status/status.h"

namespace CLI {
class App;
}

namespace lede {

// Each adds one subcommand to the program, with a callback that runs it.
void AddServeCommand(CLI::App& app);
void AddImportCommand(CLI::App& app);
void AddRecommendCommand(CLI::App& app);
void AddNewsletterCommand(CLI::App& app);
void AddStatsCommand(CLI::App& app);
void AddExperimentsCommand(CLI::App& app);
void AddModelCommand(CLI::App& app);
void AddSimulateCommand(CLI::App& app);
void AddDemoCommand(CLI::App& app);
void AddTrainCommand(CLI::App& app);
void AddExportCommand(CLI::App& app);
void AddEvalPredictionCommand(CLI::App& eval);
void AddEvalPolicyCommand(CLI::App& eval);

// Unless the status is OK, prints its message and ends the command with exit code 1, by throwing.
void ExitOnError(const absl::Status& status);

}  // namespace lede
