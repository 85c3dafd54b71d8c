#pragma once

#include <memory>
#include <span>
#include <vector>

#include "kernels/simd.h"

namespace lede {

// What is believed of one item. The spans start with the intercept, and last until the model
// next changes.
struct Belief {
  std::span<const float> mean;
  std::span<const float> variance;
  float impressions = 0;
  float clicks = 0;
};

// The beliefs about one tile of items, laid out for scoring.
struct WeightTile {
  // All rows must be set again when the number of weights changes.
  void Set(size_t row, const Belief& belief) {
    intercept_mean.rows[row] = belief.mean[0];
    intercept_variance.rows[row] = belief.variance[0];
    impressions.rows[row] = belief.impressions;
    clicks.rows[row] = belief.clicks;
    weights.resize(belief.mean.size() - 1);
    for (size_t i = 0; i < weights.size(); ++i) {
      weights[i].rows[row] = PackWeight(belief.mean[i + 1], belief.variance[i + 1]);
    }
  }

  TileColumn<float> intercept_mean;
  TileColumn<float> intercept_variance;
  TileColumn<float> impressions;
  TileColumn<float> clicks;
  std::vector<TileColumn<uint32_t>> weights;
};

using WeightTiles = std::vector<std::shared_ptr<const WeightTile>>;

}  // namespace lede
