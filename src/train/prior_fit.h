#pragma once

#include <vector>

#include "train/factors.h"

namespace lede {

// The ridge regression of a side's trained vectors on their features.
class PriorFit {
 public:
  // `side` must outlive it.
  explicit PriorFit(FactorSide& side);

  // Moves the side's prior towards the solution. Returns each column's mean squared residual.
  std::vector<float> Improve();

 private:
  struct Holder {
    uint32_t row;
    float value;
  };

  void FitColumn(std::span<const Holder> holders, float ridge, float* weights);

  FactorSide& side_;
  // As the rows of the side's prior.
  std::vector<std::vector<Holder>> columns_;
};

}  // namespace lede
