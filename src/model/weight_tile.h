#pragma once

#include <memory>
#include <span>
#include <vector>

#include "kernels/simd.h"
#include "model/features.h"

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

// A visit's features, as tiles take them. Reusable.
class TileFeatures {
 public:
  void Set(const Features& visit, const FeatureSpace& space);

 private:
  friend struct WeightTile;
  // What to multiply the pairs from `first` on by.
  struct Run {
    size_t first = 0;
    std::vector<float> values;
  };

  Run of_means_;
  Run of_variances_;
};

// The beliefs about one tile of items, laid out for scoring. The factors are whitened, so their
// weights are about equally in doubt, and one variance stands for them all.
struct WeightTile {
  // All rows must be set again when the space changes.
  void Set(size_t row, const Belief& belief, const FeatureSpace& space);
  void CopyRow(const WeightTile& from, size_t its_row, size_t row);

  // Each writes kTileRows floats.
  void Means(const TileFeatures& visit, float* sums) const;
  void Variances(const TileFeatures& visit, float* sums) const;

  std::vector<TileColumn<uint32_t>> mean_pairs;
  std::vector<TileColumn<uint32_t>> variance_pairs;
  TileColumn<float> base_mean;
  TileColumn<float> base_variance;
  TileColumn<float> seconds_left;
  TileColumn<float> life_left;
  TileColumn<float> impressions;
  TileColumn<float> clicks;
};

using WeightTiles = std::vector<std::shared_ptr<const WeightTile>>;

}  // namespace lede
