#pragma once

#include "insight/rows.h"

namespace lede::insight {

// Picks the records whose impressions are counted: all of them, unless both the site and the
// module are busy.
class Sampler {
 public:
  // Records a minute.
  static constexpr uint64_t kSiteBudget = 16'384;
  static constexpr uint64_t kModuleBudget = 1024;

  // How many records the next one stands for, or 0 to pass it over.
  uint32_t Weigh(uint64_t module, Micros time);

  void Save(RowVisitor visit);
  absl::Status Restore(absl::string_view value);

 private:
  struct Load {
    // Counts a record. Returns the weight that would keep to the budget.
    uint64_t Add(uint64_t budget) { return (std::max(++now, before) + budget - 1) / budget; }

    uint64_t now = 0;
    uint64_t before = 0;
  };

  void TurnTo(int64_t minute);

  int64_t minute_ = 0;
  Load site_;
  KeyMap<Load> modules_;
  bool is_unsaved_ = false;
};

}  // namespace lede::insight
