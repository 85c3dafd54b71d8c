#pragma once

#include <Eigen/Core>

#include "model/features.h"

namespace lede {

// Regresses readers' factors on their other features, over the visits that have both. It gives a
// reader who has no factors yet those of readers like them.
class FactorPrior {
 public:
  explicit FactorPrior(stored::FactorPrior state = {}) : state_(std::move(state)) {}

  void Observe(const Features& visit, const FeatureSpace& space);
  void Fit(const FeatureSpace& space);

  // For FeatureSpace::imputation. Null if the other features say nothing of the factors.
  std::shared_ptr<const std::vector<float>> imputation() const;
  const stored::FactorPrior& state() const { return state_; }

 private:
  // The sum of (all features) * (other features)'.
  Eigen::Map<Eigen::MatrixXd> Sums(const FeatureSpace& space);

  stored::FactorPrior state_;
};

}  // namespace lede
