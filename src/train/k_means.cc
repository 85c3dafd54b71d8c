#include "train/k_means.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "lede/random.h"
#include "train/parallel.h"

namespace lede {
namespace {

using Eigen::Index;

constexpr size_t kStarts = 8;
constexpr int kMostPasses = 100;
// The starts are compared on a sample, and only the best goes on to all points.
constexpr Index kSampledPerCluster = 500;
constexpr double kTolerance = 1e-4;

struct Fit {
  Clusters clusters;
  std::vector<double> sizes;
  double cost = INFINITY;
};

Eigen::VectorXf DistancesTo(const RowMatrix& points, Index center) {
  return (points.rowwise() - points.row(center)).rowwise().squaredNorm();
}

RowMatrix ChooseStart(const RowMatrix& points, int count, Random& random) {
  std::vector<Index> chosen = {random.Below(points.rows())};
  Eigen::VectorXf nearest = DistancesTo(points, chosen.front());
  std::vector<double> running(points.rows());
  while (std::ssize(chosen) < count && nearest.sum() > 0) {
    std::inclusive_scan(nearest.begin(), nearest.end(), running.begin(), std::plus(), 0.0);
    Eigen::VectorXf best;
    chosen.emplace_back();
    for (int trial = 0; trial < 2 + std::log(count); ++trial) {
      const Index drawn =
          std::ranges::upper_bound(running, random.Uniform() * running.back()) - running.begin();
      const Eigen::VectorXf with_it = nearest.cwiseMin(DistancesTo(points, drawn));
      if (trial > 0 && with_it.sum() >= best.sum()) continue;
      best = with_it;
      chosen.back() = drawn;
    }
    nearest = best;
  }
  return points(chosen, Eigen::all);
}

// Returns the sum of squared distances.
double Assign(const RowMatrix& points, Clusters& clusters, int threads) {
  std::vector<double> costs(threads);
  RunInShares(threads, points.rows(), [&](int share, size_t begin, size_t end) {
    double cost = 0;
    for (uint32_t point = begin; point < end; ++point) {
      cost += (clusters.centroids.rowwise() - points.row(point))
                  .rowwise()
                  .squaredNorm()
                  .minCoeff(&clusters.of_point[point]);
    }
    costs[share] = cost;
  });
  return std::reduce(costs.begin(), costs.end());
}

Fit Settle(const RowMatrix& points, RowMatrix start, int threads) {
  Fit fit{{std::move(start), std::vector<uint32_t>(points.rows())}};
  RowMatrix& centroids = fit.clusters.centroids;
  for (int pass = 1;; ++pass) {
    const double last_cost = std::exchange(fit.cost, Assign(points, fit.clusters, threads));
    fit.sizes.assign(centroids.rows(), 0);
    Eigen::MatrixXd sums = Eigen::MatrixXd::Zero(points.cols(), centroids.rows());
    for (Index point = 0; point < points.rows(); ++point) {
      ++fit.sizes[fit.clusters.of_point[point]];
      sums.col(fit.clusters.of_point[point]) += points.row(point).cast<double>();
    }
    if (pass == kMostPasses || fit.cost >= (1 - kTolerance) * last_cost) return fit;
    for (Index i = 0; i < centroids.rows(); ++i) {
      if (fit.sizes[i] > 0) centroids.row(i) = (sums.col(i) / fit.sizes[i]).cast<float>();
    }
  }
}

Clusters LargestFirst(Fit fit) {
  std::vector<uint32_t> order(fit.sizes.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](uint32_t i) { return fit.sizes[i] == 0; });
  std::ranges::stable_sort(order, std::greater(), [&](uint32_t i) { return fit.sizes[i]; });
  std::vector<uint32_t> places(fit.sizes.size());
  for (uint32_t i = 0; i < order.size(); ++i) places[order[i]] = i;
  for (uint32_t& cluster : fit.clusters.of_point) cluster = places[cluster];
  return {fit.clusters.centroids(order, Eigen::all), std::move(fit.clusters.of_point)};
}

}  // namespace

Clusters KMeans(const RowMatrix& points, int count, const TrainOptions& options) {
  Random random(options.seed);
  std::vector<Index> drawn(std::min(points.rows(), kSampledPerCluster * count));
  for (Index i = 0; i < std::ssize(drawn); ++i) {
    drawn[i] = std::ssize(drawn) == points.rows() ? i : random.Below(points.rows());
  }
  const RowMatrix sample = points(drawn, Eigen::all);
  std::vector<Fit> fits(kStarts);
  RunInParallel(options.threads, kStarts, [&](int, size_t start) {
    Random own(options.seed, start);
    fits[start] = Settle(sample, ChooseStart(sample, count, own), 1);
  });
  const Fit& best = *std::ranges::min_element(fits, {}, &Fit::cost);
  return LargestFirst(Settle(points, best.clusters.centroids, options.threads));
}

}  // namespace lede
