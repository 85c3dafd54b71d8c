#pragma once

#include <memory>

#include "catalog/item_table.h"
#include "catalog/reader_table.h"
#include "learn/belief_tiles.h"
#include "learn/snapshot.h"
#include "model/click_model.h"

namespace lede {

// The learner's side of one module: its roster, its model, and the snapshot made of the two.
// A module that leaves the config keeps its model, and goes on counting events on its decisions.
class Module {
 public:
  explicit Module(const stored::Module& saved);

  // `is_reshelved` if the library has new profiles for all items.
  void Serve(const v1::ModuleConfig& config, std::shared_ptr<const Policy> policy,
             const ItemTable& items, const Library& library, bool is_reshelved, Micros now);
  void StopServing();
  bool is_served() const { return is_served_; }

  // Each takes a library that is up to date.
  void UpdateItem(const ItemPtr& item, const Library& library, Micros now);
  void Reindex(const Library& library);
  // These teach the readers too, as far as showings go.
  void Learn(const stored::Decision& decision, Micros time, Micros now, ReaderTable& readers);
  void Learn(const stored::Events& events, Micros now, ReaderTable& readers);
  void Tick(Micros now, bool thorough);
  // Whether a tick has nothing to do but follow the clock.
  bool IsUpToDate() const;

  // Of a module that is served.
  std::shared_ptr<const ModuleSnapshot> Share(Micros now);
  void ResetCounters() { impressions_ = clicks_ = 0; }

  const ModuleSettings& settings() const { return *settings_; }
  const RosterEditor& roster() const { return roster_; }
  ClickModel& model() { return *model_; }
  const ClickModel& model() const { return *model_; }

 private:
  void Retire(ItemKey item);

  std::shared_ptr<const ModuleSettings> settings_;
  std::shared_ptr<const Policy> policy_;
  bool is_served_ = false;
  std::unique_ptr<ClickModel> model_;
  RosterEditor roster_;
  ModuleIndexer indexer_;
  BeliefTiles beliefs_;
  // Of the last tick.
  bool is_thorough_ = false;
  int64_t impressions_ = 0;
  int64_t clicks_ = 0;
};

}  // namespace lede
