#pragma once

#include <memory>
#include <span>
#include <vector>

#include "kernels/simd.h"

namespace lede {

// What is believed of one item now. The spans last until the model is next called.
struct Belief {
  // Of the log-odds in the first slot, for a reader of whom nothing is known.
  float mean = 0;
  float variance = 0;
  std::span<const float> weight_means;
  std::span<const float> weight_variances;
  float impressions = 0;
  float clicks = 0;
};

// The beliefs about one tile of items, laid out for scoring.
struct WeightTile {
  // All rows must be set again when the number of weights changes.
  void Set(size_t row, const Belief& belief) {
    base_mean.rows[row] = belief.mean;
    base_variance.rows[row] = belief.variance;
    impressions.rows[row] = belief.impressions;
    clicks.rows[row] = belief.clicks;
    weights.resize(belief.weight_means.size());
    for (size_t i = 0; i < weights.size(); ++i) {
      weights[i].rows[row] = PackWeight(belief.weight_means[i], belief.weight_variances[i]);
    }
  }

  std::vector<TileColumn<uint32_t>> weights;
  TileColumn<float> base_mean;
  TileColumn<float> base_variance;
  TileColumn<float> seconds_left;
  TileColumn<float> life_left;
  TileColumn<float> impressions;
  TileColumn<float> clicks;
};

using WeightTiles = std::vector<std::shared_ptr<const WeightTile>>;

}  // namespace lede
