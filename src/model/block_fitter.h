#pragma once

#include <Eigen/Core>
#include <memory>
#include <optional>

#include "base/micros.h"
#include "model/features.h"

namespace lede {

// How to restate what was learned on one version of a block in terms of the next. Both matrices
// are zero if nothing carries over.
struct BasisChange {
  Eigen::MatrixXf features;  // new features = this * old features
  Eigen::MatrixXf weights;   // new weights = this * old weights
  // The prior's variances carry over too, as far as the weights do.
  bool keeps_variances = false;
};

// Fits one block's whitening to a sample of visits. It refits each time its first sample doubles.
// After that it refits only for new columns, or for input that the whitening no longer suits.
class BlockFitter {
 public:
  static constexpr int kWindowSamples = 1024;

  BlockFitter(Block block, stored::BlockFit state);

  // Returns the change if this visit led to a new version.
  std::optional<BasisChange> Observe(const stored::Context& context, Micros now,
                                     size_t max_columns);

  // For the block of products, in place of Observe. It is empty until the factors have settled.
  std::optional<BasisChange> Follow(const BlockFitter& factors);

  // Starts again from that window of samples, which may be empty. Nothing carries over.
  BasisChange Restart(stored::BlockFit samples);

  const std::shared_ptr<const Whitening>& whitening() const { return whitening_; }
  const stored::BlockFit& state() const { return state_; }

 private:
  bool AddSample(const stored::Context& context, Micros now);
  std::optional<BasisChange> Refit(size_t max_columns);
  // Moves to the next version, with a change that carries nothing over.
  BasisChange Adopt(stored::Whitening next, bool is_reset);

  Block block_;
  stored::BlockFit state_;
  std::shared_ptr<const Whitening> whitening_;
};

}  // namespace lede
