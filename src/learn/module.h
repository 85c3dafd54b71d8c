#pragma once

#include <memory>
#include <vector>

#include "base/copy_on_write.h"
#include "catalog/item_table.h"
#include "learn/snapshot.h"
#include "model/click_model.h"

namespace lede {

// The learner's side of one module: its roster, its model, and the snapshot made of the two.
// A module that leaves the config keeps its model, and goes on counting events on its decisions.
class Module {
 public:
  explicit Module(const stored::Module& saved);

  void Serve(const v1::ModuleConfig& config, std::shared_ptr<const Policy> policy,
             const ItemTable& items, Micros now);
  void StopServing();
  bool is_served() const { return is_served_; }

  void UpdateItem(const ItemPtr& item, Micros now);
  void Learn(const stored::Decision& decision, Micros now, Micros age);
  void Learn(const stored::Events& events, Micros now);
  void Tick(Micros now, bool thorough);

  // Of a module that is served.
  std::shared_ptr<const ModuleSnapshot> Share();
  void ResetCounters() { impressions_ = clicks_ = 0; }

  const ModuleSettings& settings() const { return *settings_; }
  const RosterEditor& roster() const { return roster_; }
  ClickModel& model() { return *model_; }
  const ClickModel& model() const { return *model_; }

 private:
  const RowIndex& rows() const { return roster_.rows(); }
  void UpdateWeights(size_t tiles);

  std::shared_ptr<const ModuleSettings> settings_;
  std::shared_ptr<const Policy> policy_;
  bool is_served_ = false;
  std::unique_ptr<ClickModel> model_;
  RosterEditor roster_;
  std::vector<ItemKey> newly_listed_;
  std::vector<CopyOnWrite<WeightTile>> weights_;
  int64_t impressions_ = 0;
  int64_t clicks_ = 0;
};

}  // namespace lede
