#pragma once

#include <vector>

#include "train/methods.h"
#include "train/row_matrix.h"

namespace lede {

struct Clusters {
  RowMatrix centroids;  // That of the most points first.
  std::vector<uint32_t> of_point;
};

// Lloyd's algorithm, best of several greedy k-means++ starts. Takes at least one point, and gives
// fewer than `count` clusters if so many points do not differ.
Clusters KMeans(const RowMatrix& points, int count, const TrainOptions& options);

}  // namespace lede
