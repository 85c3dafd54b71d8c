#pragma once

#include "cli/flags.h"
#include "cli/train.h"

// The flags of the subcommands that train.
namespace lede {

// The events file, as the next positional argument, and how to read it and the other files.
void AddDatasetFlags(CLI::App& command, DatasetFlags& flags);

// --threads, --seed, and the flags of one method, or of all if it is null.
void AddTrainFlags(CLI::App& command, TrainOptions& options, const TrainMethod* method = nullptr);

}  // namespace lede
