#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "eval/predictor.h"
#include "formats/input.h"
#include "lede/v1/prediction.pb.h"
#include "train/methods.h"

namespace lede {

inline constexpr const char* kPopularity = "popularity";

// The methods that need no training, by name.
using BaselineTable = std::map<std::string, std::unique_ptr<Predictor> (*)(const Holdout&)>;
const BaselineTable& Baselines();

struct Contender {
  std::string label;
  // One of Baselines() or TrainMethods(), unless there is a model.
  std::string method;
  TrainOptions training;
  std::optional<v1::TrainedModel> model;
};

struct PredictionOptions {
  SplitOptions split;
  // As for TestPairs.
  int negatives = 0;
  int list_length = 10;
  int most_lists = 5000;
  int threads = 1;
  // Gets each contender's label as its turn comes.
  std::function<void(const std::string&)> progress = [](const std::string&) {};
};

// Trains each contender on one part of the log, and asks them all the same of the other.
absl::StatusOr<v1::PredictionResults> ComparePredictions(const Dataset& data,
                                                         const std::vector<Contender>& contenders,
                                                         const PredictionOptions& options);

// Judges the `ctr` in a file from `lede export`. The caller names the file in errors.
absl::StatusOr<v1::PredictionResults> JudgeLoggedPredictions(Input& input);

}  // namespace lede
