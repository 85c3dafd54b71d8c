#pragma once

#include <Eigen/Core>
#include <vector>

#include "google/protobuf/repeated_field.h"

namespace lede {

// One row for each reader, item or column, so that a sparse product reads whole rows.
using RowMatrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

inline RowMatrix SumOf(const std::vector<RowMatrix>& parts) {
  RowMatrix sum = parts.front();
  for (size_t i = 1; i < parts.size(); ++i) sum += parts[i];
  return sum;
}

inline void Append(const RowMatrix& rows, google::protobuf::RepeatedField<float>& field) {
  field.Add(rows.data(), rows.data() + rows.size());
}

}  // namespace lede
