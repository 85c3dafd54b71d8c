#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "lede/v1/trained_model.pb.h"
#include "trained/trained_model.h"

// A model as a message, as a file's bytes, and ready for use.
namespace lede {

// Refuses a model that TrainedModel::Parse would.
absl::StatusOr<std::string> EncodeModel(const v1::TrainedModel& model);

// Checks the bytes around the message, but not what it says.
absl::StatusOr<v1::TrainedModel> DecodeModel(absl::string_view file);

// Refuses a model whose parts do not fit together, or that has an outlandish number.
absl::Status CheckModel(const v1::TrainedModel& model);

// Checks the model and indexes it.
absl::StatusOr<std::shared_ptr<const TrainedModel>> OpenModel(v1::TrainedModel model);

}  // namespace lede
