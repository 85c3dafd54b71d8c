#pragma once

#include <string>
#include <vector>

#include "cli/train.h"
#include "eval/prediction.h"

namespace lede {

struct EvalPredictionOptions {
  DatasetFlags data;
  std::vector<Contender> methods;
  std::vector<std::string> model_paths;
  // Judge the ctr in the events file, and nothing else.
  bool logged = false;
  PredictionOptions prediction;
  std::string report_path;
  bool json = false;
};

// Compares the methods and models, after popularity, and prints the results.
absl::Status RunEvalPrediction(EvalPredictionOptions options);

}  // namespace lede
