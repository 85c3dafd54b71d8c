#pragma once

#include <cstdint>
#include <functional>

#include "train/row_matrix.h"

namespace lede {

// To find the directions v that have the highest v'Av / v'Bv, for symmetric matrices that are too
// large to write down. B is positive definite.
struct DirectionProblem {
  struct Products {
    RowMatrix a;
    RowMatrix b;
  };
  // Multiplies both matrices by a block of directions.
  std::function<Products(const RowMatrix&)> multiply;
  Eigen::VectorXf b_diagonal;
  // It stops when a pass adds less than this share to the sum of the ratios.
  double tolerance = 1e-3;
};

struct Directions {
  RowMatrix vectors;       // One in each column, best first, with V'BV = I.
  Eigen::VectorXf ratios;  // Their v'Av.
};

inline constexpr int kMaxDirectionPasses = 30;

// By Knyazev's LOBPCG. Gives fewer than `count` only if the matrices have fewer rows.
Directions TopDirections(const DirectionProblem& problem, Eigen::Index count, uint64_t seed);

}  // namespace lede
