#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>

#include "absl/status/statusor.h"
#include "lede/v1/trained_model.pb.h"
#include "train/dataset.h"

namespace lede {

enum class Loss : uint8_t { kSquared, kClassification, kBpr, kRank };

struct TrainProgress {
  // From 1. Training may stop before the most.
  int pass = 0;
  int most_passes = 0;
  // For people: what was measured, such as "held-back AUC 0.81". May be empty.
  std::string figure;
};

// Whatever is unset or 0 is chosen by the method.
struct TrainOptions {
  int factors = 0;
  std::optional<Loss> loss;
  // Represent a story also by those who responded to it earlier. See CommentedItemVector.
  bool commenters = false;
  int passes = 0;
  // Multiplies the pull of each vector towards its prior.
  double regularization = 0;
  // Keep a row for each user. Without, every reader is folded in.
  bool keep_users = true;
  int segments = 0;

  // With one thread, a seed repeats exactly.
  int threads = 1;
  uint64_t seed = 1;
  std::function<void(const TrainProgress&)> progress = [](const TrainProgress&) {};
};

// A way to train. Only readers and items with a row that the filter keeps get a row in the model.
struct TrainMethod {
  const char* name;
  const char* summary;
  // The flags that it takes besides --threads and --seed, each followed by a space.
  const char* flags;
  absl::StatusOr<v1::TrainedModel> (*train)(const Dataset&, const RowFilter&, const TrainOptions&);
};

std::span<const TrainMethod> TrainMethods();

// OpenModel, in trained/model_file.h, makes the result ready to score with.
absl::StatusOr<v1::TrainedModel> Train(absl::string_view method, const Dataset& data,
                                       const RowFilter& filter, const TrainOptions& options);

}  // namespace lede
