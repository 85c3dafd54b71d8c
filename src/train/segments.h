#pragma once

#include "train/methods.h"

// The methods that sum up what is known of a reader in a few numbers, or in a segment.
// docs/segments.md describes them.
namespace lede {

inline constexpr int kDefaultSegments = 8;

absl::StatusOr<v1::TrainedModel> TrainPca(const Dataset& data, const RowFilter& filter,
                                          const TrainOptions& options);
absl::StatusOr<v1::TrainedModel> TrainProjection(const Dataset& data, const RowFilter& filter,
                                                 const TrainOptions& options);
absl::StatusOr<v1::TrainedModel> TrainClusters(const Dataset& data, const RowFilter& filter,
                                               const TrainOptions& options);
absl::StatusOr<v1::TrainedModel> TrainTree(const Dataset& data, const RowFilter& filter,
                                           const TrainOptions& options);

// Refuses a data set whose readers have no attributes or features.
absl::Status CheckReadersAreDescribed(const Dataset& data);

}  // namespace lede
