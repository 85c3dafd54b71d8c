#pragma once

#include <memory>
#include <vector>

#include "base/copy_on_write.h"
#include "catalog/item_table.h"
#include "catalog/reader_table.h"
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
  // These teach the readers too, as far as showings go.
  void Learn(const stored::Decision& decision, Micros time, Micros now, ReaderTable& readers);
  void Learn(const stored::Events& events, Micros now, ReaderTable& readers);
  void Tick(Micros now, bool thorough);

  // Of a module that is served.
  std::shared_ptr<const ModuleSnapshot> Share(Micros now);
  void ResetCounters() { impressions_ = clicks_ = 0; }

  const ModuleSettings& settings() const { return *settings_; }
  const RosterEditor& roster() const { return roster_; }
  ClickModel& model() { return *model_; }
  const ClickModel& model() const { return *model_; }

 private:
  const RowIndex& rows() const { return roster_.rows(); }
  void UpdateWeights(size_t tiles, const FeatureSpace& space, Micros now);
  void UpdateRow(uint32_t row, const FeatureSpace& space, Micros now);

  std::shared_ptr<const ModuleSettings> settings_;
  std::shared_ptr<const Policy> policy_;
  bool is_served_ = false;
  std::unique_ptr<ClickModel> model_;
  RosterEditor roster_;
  // When all the rows were last brought up to date with the clock.
  Micros refresh_time_ = 0;
  std::vector<CopyOnWrite<WeightTile>> weights_;
  int64_t impressions_ = 0;
  int64_t clicks_ = 0;
};

}  // namespace lede
