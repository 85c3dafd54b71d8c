#pragma once

#include <vector>

#include "learn/snapshot.h"

namespace lede {

// Keeps what a model believes of each row laid out for requests and, in a large pool, indexed.
class BeliefTiles {
 public:
  void Clear();
  void Remove(uint32_t row);

  // Fills in the weights and best_rows of a snapshot that has its roster and summary.
  void Share(ClickModel& model, Micros now, bool builds_at_once, ModuleSnapshot& snapshot);
  // Whether sharing again would bring anything new, with no change to the model.
  bool is_catching_up() const { return rows_to_refresh_ > 0 || index_.is_building(); }

 private:
  void Refresh(const ClickModel& model, const ModuleSnapshot& snapshot, Micros now, size_t rows);
  void Update(uint32_t row, bool is_news, const ClickModel& model, const ModuleSnapshot& snapshot,
              Micros now);
  void BuildIfDue(const ModuleSnapshot& snapshot, Micros now, bool at_once);

  std::vector<CopyOnWrite<WeightTile>> tiles_;
  // Rows follow the clock and what they share in a round, which in a large pool takes many turns.
  Micros refresh_time_ = 0;
  size_t rows_to_refresh_ = 0;
  uint32_t next_row_ = 0;

  bool is_indexed_ = false;
  VectorIndexer index_;
  // As of the last build, and of the last round to finish.
  Micros build_time_ = 0;
  double impressions_when_built_ = 0;
  double impressions_when_refreshed_ = 0;
  double impressions_at_start_of_round_ = 0;
};

}  // namespace lede
