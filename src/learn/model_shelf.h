#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/micros.h"
#include "lede/stored/checkpoint.pb.h"
#include "trained/trained_model.h"

namespace lede {

// A trained model in the daemon. Its const methods are thread-safe.
class LoadedModel {
 public:
  // Validates a model file.
  static absl::StatusOr<std::shared_ptr<LoadedModel>> Parse(absl::string_view file);

  const TrainedModel& model() const { return *model_; }
  // Nothing for a user who has been deleted since it was loaded.
  std::optional<uint32_t> FindUser(absl::string_view user_id) const;

  uint32_t version() const { return version_; }
  void set_version(uint32_t version) { version_ = version; }
  Micros load_time() const { return load_time_; }
  uint64_t file_hash() const { return file_hash_; }
  size_t file_bytes() const { return file_bytes_; }

 private:
  friend class ModelShelf;

  std::shared_ptr<const TrainedModel> model_;
  std::vector<std::atomic<bool>> is_forgotten_;
  uint32_t version_ = 0;
  Micros load_time_ = 0;
  uint64_t file_hash_ = 0;
  size_t file_bytes_ = 0;
};

// The trained models by name: the one that serves, and the one to roll back to. One thread at a
// time.
class ModelShelf {
 public:
  using Slots = std::map<std::string, stored::ModelSwap>;

  // A version must be staged before a swap or a checkpoint names it.
  void Stage(std::shared_ptr<LoadedModel> model);
  void Swap(const stored::ModelSwap& swap, Micros now);
  void DropUnused();
  void Forget(absl::string_view user_id);

  // Each is null if there is none.
  std::shared_ptr<const LoadedModel> Serving(const std::string& name) const;
  const LoadedModel* Find(uint32_t version) const;
  const Slots& slots() const { return slots_; }
  uint32_t next_version() const { return last_version_ + 1; }

  // For checkpoints. Returns the size of each version's file that is no longer needed.
  std::map<uint32_t, size_t> Save(stored::ModelShelf& saved);
  void Restore(const stored::ModelShelf& saved);

 private:
  using Versions = std::map<uint32_t, std::shared_ptr<LoadedModel>>;

  Slots slots_;
  Versions staged_;
  Versions versions_;
  uint32_t last_version_ = 0;
  std::map<uint32_t, size_t> dropped_;
};

}  // namespace lede
