#pragma once

#include <memory>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "learn/model_shelf.h"
#include "learn/settings.h"
#include "learn/split.h"
#include "model/click_model.h"
#include "rank/steering.h"
#include "retrieve/module_index.h"

namespace lede {

// All that a request needs of one module. Tile i of the weights belongs to tile i of the roster.
struct ModuleSnapshot {
  std::shared_ptr<const ModuleSettings> settings;
  std::shared_ptr<const Policy> policy;
  Roster roster;
  ModelSummary model;
  WeightTiles weights;
  // Of the weights' means. It has clusters in a large pool, and is otherwise empty.
  VectorIndex best_rows;
  ModuleIndex index;
  std::shared_ptr<const Steering> steering;
  // Null if it uses none.
  std::shared_ptr<const LoadedModel> trained;
  uint32_t branch = 0;
  // Above 0, and unique in the process.
  uint64_t serial = 0;
};

struct ServedModule : Arms<std::shared_ptr<const ModuleSnapshot>> {
  // Among the modules, from 0.
  size_t place = 0;
  // Counted since this process began.
  int64_t impressions = 0;
  int64_t clicks = 0;
};

// What the learner publishes to request threads. Immutable.
struct Snapshot : std::enable_shared_from_this<Snapshot> {
  std::shared_ptr<const v1::Config> config;
  Library library;
  absl::flat_hash_map<std::string, ServedModule> modules;
};

}  // namespace lede
