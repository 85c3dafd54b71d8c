#pragma once

#include <memory>

#include "catalog/item_table.h"
#include "catalog/reader_table.h"
#include "learn/belief_tiles.h"
#include "learn/helm.h"
#include "learn/snapshot.h"
#include "model/click_model.h"

namespace lede {

// What a module is served from.
struct Surroundings {
  const ItemTable& items;
  const Library& library;
  const ModelShelf& models;
  // The library has new profiles for all items.
  bool is_reshelved;
  Micros now;
};

// What a module learns with.
struct Classroom {
  const ItemTable& items;
  ReaderTable& readers;
  RuleBook& rules;
  Micros now;
};

// The learner's side of one module: its roster, its model, and the snapshot made of the two.
// A module that leaves the config keeps its model, and goes on counting events on its decisions.
class Module {
 public:
  explicit Module(const stored::Module& saved);
  // A new branch, with no totals. Unless it is cold, it knows all that the parent does.
  Module(const Module& parent, uint32_t branch, bool is_cold, Micros now);
  void Save(stored::Module& saved, const ClickModel::LedgerVisitor& visit);

  void Serve(const v1::ModuleConfig& config, std::shared_ptr<const Policy> policy,
             const Surroundings& around);
  void StopServing();
  bool is_served() const { return is_served_; }

  // Each takes a library that is up to date.
  void UpdateItem(const ItemPtr& item, const Library& library, Micros now);
  void Reindex(const Library& library);
  // These teach the readers too, as far as showings go.
  void Learn(const stored::Decision& decision, Micros time, const Classroom& room);
  void Learn(const stored::Events& events, const Classroom& room);
  // Takes in the late clicks on those of its parent's showings that it was born knowing of.
  void Inherit(const stored::Events& events, Micros now);
  void Tick(const Classroom& room, bool thorough);
  // Whether a tick has nothing to do but follow the clock.
  bool IsUpToDate() const;

  // Of a module that is served.
  std::shared_ptr<const ModuleSnapshot> Share(const RuleBook& rules, Micros now);
  void ResetCounters() { impressions_ = clicks_ = 0; }

  int64_t impressions() const { return impressions_; }
  int64_t clicks() const { return clicks_; }

  const std::string& name() const { return settings_->config.name(); }
  uint32_t branch() const { return branch_; }
  const LoadedModel* trained() const { return trained_.get(); }
  const ModuleSettings& settings() const { return *settings_; }
  const RosterEditor& roster() const { return roster_; }
  const Helm& helm() const { return helm_; }
  ClickModel& model() { return *model_; }
  const ClickModel& model() const { return *model_; }

 private:
  void UseTrained(const Surroundings& around);
  void Retire(ItemKey item);

  std::shared_ptr<const ModuleSettings> settings_;
  std::shared_ptr<const Policy> policy_;
  std::shared_ptr<const LoadedModel> trained_;
  uint32_t branch_;
  uint32_t parent_;
  // 0 if it began from nothing.
  Micros fork_time_;
  bool is_served_ = false;
  std::unique_ptr<ClickModel> model_;
  Helm helm_;
  RosterEditor roster_;
  ModuleIndexer indexer_;
  BeliefTiles beliefs_;
  // Of the last tick.
  bool is_thorough_ = false;
  int64_t impressions_ = 0;
  int64_t clicks_ = 0;
};

}  // namespace lede
