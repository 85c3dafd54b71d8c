#pragma once

#include "train/methods.h"

// The methods that learn a vector for each reader and each item.
namespace lede {

// With two biases, fills the widest vector.
inline constexpr int kMostFactors = 254;

// Matrix factorisation with biases. A story is also its features and, if asked, its commenters.
absl::StatusOr<v1::TrainedModel> TrainFactors(const Dataset& data, const RowFilter& filter,
                                              const TrainOptions& options);
// Regression-based latent factors: both sides' priors come from their features.
absl::StatusOr<v1::TrainedModel> TrainRegression(const Dataset& data, const RowFilter& filter,
                                                 const TrainOptions& options);
// Factorised personalised Markov chains: factors, plus what tends to follow the last item read.
absl::StatusOr<v1::TrainedModel> TrainTransitions(const Dataset& data, const RowFilter& filter,
                                                  const TrainOptions& options);

}  // namespace lede
