#pragma once

#include <mutex>
#include <string>

#include "learn/learner.h"
#include "lede/v1/models.pb.h"

// The calls of the Models service. Each command sees the effects of those before it, and its
// arguments must live until it is done.
namespace lede {

// Gathers the parts of one file at a time. Thread-safe.
class ModelUpload {
 public:
  // After the last part, validates the file, which can take seconds, and returns the command that
  // swaps it in. Before that, the command does nothing.
  absl::StatusOr<Command> Add(const v1::LoadModelRequest& request, v1::LoadModelResponse& response);

 private:
  std::mutex mutex_;
  std::string name_;
  std::string file_;
};

Command CommandFor(const v1::RollBackModelRequest& request, v1::RollBackModelResponse& response);
Command CommandFor(const v1::UnloadModelRequest& request, v1::UnloadModelResponse& response);

absl::Status Read(const v1::ListModelsRequest& request, v1::ListModelsResponse& response,
                  const State& state, Micros now);

}  // namespace lede
