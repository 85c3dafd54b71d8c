#pragma once

#include <span>

#include "train/methods.h"
#include "train/row_matrix.h"

namespace lede {

// Clusters the vectors, which are those of `readers`, and names each cluster for the attribute or
// feature that sets it apart most.
v1::Segments ClusterSegments(const Dataset& data, std::span<const uint32_t> readers,
                             const RowMatrix& vectors, const TrainOptions& options);

}  // namespace lede
