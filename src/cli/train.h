#pragma once

#include <string>

#include "absl/status/status.h"
#include "cli/progress_bar.h"
#include "train/methods.h"

namespace lede {

struct DatasetFlags {
  DatasetOptions options;
  std::string time_zone = "UTC";
};

// Reads the files, with notes and progress on standard error.
absl::StatusOr<Dataset> LoadDataset(DatasetFlags flags);

// `bar` must outlive the training.
void ShowProgress(ProgressBar& bar, TrainOptions& options);

struct TrainCommandOptions {
  std::string method;
  DatasetFlags data;
  TrainOptions train;
  std::string output;
  bool json = false;
};

absl::Status RunTraining(TrainCommandOptions options);

// A checked model. Errors name the file.
absl::StatusOr<v1::TrainedModel> ReadModelFile(const std::string& path);

// Validates a model file and prints what it holds.
absl::Status ShowModelFile(const std::string& path, bool json);

}  // namespace lede
