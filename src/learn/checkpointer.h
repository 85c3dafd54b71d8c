#pragma once

#include <optional>
#include <string>
#include <vector>

#include "journal/journal.h"
#include "learn/state.h"
#include "lede/store.h"

namespace lede {

// Returns the key to a store's decision ids, first making one if the store is new. Refuses a store
// of a later format, and marks one of an earlier format as being of this.
absl::StatusOr<std::string> OpenIdentity(Store& store, std::optional<uint64_t> seed);

// Adds a model's file to the batch that holds the record which swaps it in.
void PutModelFile(uint32_t version, absl::string_view file, Store::Batch& batch);

// Saves what has changed in the state, a slice at a time, and loads it back.
//
// Items, models and the library are captured at one point in the journal. Readers, which are too
// many for that, are written over the following steps. The capture is written last, in one batch,
// and only that moves the point that recovery replays from.
class Checkpointer {
 public:
  Checkpointer(Store& store, State& state) : store_(store), state_(state) {}

  // Fills an empty state from the last checkpoint, and returns how far that had come.
  absl::StatusOr<stored::Progress> Load();

  // Captures a checkpoint of the state, which reflects all that the journal has staged.
  void Begin(Journal& journal);
  bool in_progress() const { return !capture_.changes.empty(); }

  // Writes up to that many readers, and the capture if none is left. Safe to repeat after an error.
  absl::Status Step(size_t readers);

 private:
  void CaptureModules(stored::Progress& progress);
  void CaptureLibrary();
  absl::Status LoadRow(absl::string_view key, absl::string_view value, stored::Progress& progress);

  Store& store_;
  State& state_;
  Store::Batch capture_;
  Store::Batch slice_;
  // While loading, by version.
  std::map<uint32_t, std::string> model_files_;
  std::vector<std::string> unsaved_readers_;
};

}  // namespace lede
