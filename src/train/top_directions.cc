#include "train/top_directions.h"

#include <Eigen/Eigenvalues>
#include <algorithm>

#include "lede/random.h"

namespace lede {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;

// Following a few more directions than are wanted makes the last of those settle sooner.
constexpr Index kSpareDirections = 4;
// Products are in single precision, so a direction with less of the variance is rounding.
constexpr double kLeastVariance = 1e-5;

// Directions, and their products with both matrices.
struct Block {
  MatrixXd v;
  MatrixXd a;
  MatrixXd b;

  Block operator*(const MatrixXd& mix) const { return {v * mix, a * mix, b * mix}; }

  void Append(const Block& other) {
    for (MatrixXd Block::*part : {&Block::v, &Block::a, &Block::b}) {
      const MatrixXd& more = other.*part;
      (this->*part).conservativeResize(more.rows(), (this->*part).cols() + more.cols());
      (this->*part).rightCols(more.cols()) = more;
    }
  }
};

MatrixXd InnerProducts(const MatrixXd& left, const MatrixXd& right) {
  return left.transpose() * right;
}

Block Multiply(const DirectionProblem& problem, MatrixXd directions) {
  for (auto direction : directions.colwise()) direction.normalize();
  const RowMatrix rounded = directions.cast<float>();
  const DirectionProblem::Products products = problem.multiply(rounded);
  return {rounded.cast<double>(), products.a.cast<double>(), products.b.cast<double>()};
}

// The matrix W that makes W'GW the identity, leaving out directions in which G is nearly 0.
MatrixXd Whitener(const MatrixXd& gram) {
  const Eigen::VectorXd scales =
      (gram.diagonal().array() > 0).select(gram.diagonal().array().rsqrt(), 0);
  const Eigen::SelfAdjointEigenSolver<MatrixXd> solver(
      MatrixXd(scales.asDiagonal() * gram * scales.asDiagonal()));
  const Index kept = (solver.eigenvalues().array() > kLeastVariance).count();
  return scales.asDiagonal() * solver.eigenvectors().rightCols(kept) *
         solver.eigenvalues().tail(kept).array().rsqrt().matrix().asDiagonal();
}

}  // namespace

Directions TopDirections(const DirectionProblem& problem, Index count, uint64_t seed) {
  const Index size = problem.b_diagonal.size();
  const Index width = std::min(count + kSpareDirections, size);
  const Eigen::VectorXd preconditioner = problem.b_diagonal.cast<double>().cwiseInverse();
  Random random(seed);
  MatrixXd search = MatrixXd::Identity(size, width);
  if (width < size) {
    for (double& value : search.reshaped()) value = random.Normal();
    search = preconditioner.cwiseSqrt().asDiagonal() * search;
  }

  Block best;
  Block step;  // From the last pass's best to this one's.
  Eigen::VectorXd ratios;
  double last_sum = 0;
  for (int pass = 0; pass < kMaxDirectionPasses; ++pass) {
    step.Append(Multiply(problem, search));
    Block all = best;
    all.Append(step);
    const MatrixXd whitener = Whitener(InnerProducts(all.v, all.b));
    const Eigen::SelfAdjointEigenSolver<MatrixXd> solver(
        InnerProducts(whitener, InnerProducts(all.v, all.a) * whitener));
    const Index kept = std::min(width, whitener.cols());
    const MatrixXd mix =
        whitener * MatrixXd(solver.eigenvectors().rightCols(kept).rowwise().reverse());
    ratios = solver.eigenvalues().tail(kept).reverse();
    best = all * mix;
    step = pass == 0 ? Block() : step * MatrixXd(mix.bottomRows(step.v.cols()));

    const double sum = ratios.head(std::min(count, kept)).cwiseMax(0).sum();
    if (width == size || (pass > 2 && sum - last_sum <= problem.tolerance * sum)) break;
    last_sum = sum;
    search = preconditioner.asDiagonal() * (best.a - best.b * ratios.asDiagonal());
    search -= best.v * InnerProducts(best.b, search);
  }
  count = std::min(count, ratios.size());
  return {best.v.leftCols(count).cast<float>(), ratios.head(count).cast<float>()};
}

}  // namespace lede
