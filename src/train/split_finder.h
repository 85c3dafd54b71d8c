#pragma once

#include <optional>
#include <span>
#include <vector>

#include "train/tastes.h"

namespace lede {

// Finds where a test on one column best parts readers of different tastes.
class SplitFinder {
 public:
  struct Split {
    uint32_t column;
    float threshold;  // As in v1::TreeNode.
    double gain;
    // Indexes into Tastes::units.
    std::vector<uint32_t> below;
    std::vector<uint32_t> above;
  };

  // Keeps both references.
  SplitFinder(const FeatureTable& table, const Tastes& tastes, const TrainOptions& options);

  // Nothing if the best split does not hold among the checking readers.
  std::optional<Split> Find(std::span<const uint32_t> units) const;

 private:
  uint8_t BinOf(uint32_t column, float value) const;
  RowMatrix Histogram(std::span<const uint32_t> units) const;
  bool IsConfirmed(const Split& split) const;

  const FeatureTable& table_;
  const Tastes& tastes_;
  int threads_;
  float least_rows_ = 0;
  // For each column, rising. It has one more bin than thresholds.
  std::vector<std::vector<float>> thresholds_;
  std::vector<Eigen::Index> first_bins_;
  std::vector<uint8_t> bin_of_entry_;
};

}  // namespace lede
