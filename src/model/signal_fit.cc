#include "model/signal_fit.h"

#include <Eigen/Cholesky>

#include "base/pace.h"

namespace lede {
namespace {

constexpr float kStartingWeight = 0.25F;
constexpr double kPriorDeviation = 0.2;
constexpr double kDamping = 0.7;
// Evidence is carried along in a straight line, which holds only for short steps.
constexpr double kLongestStep = 0.1;

}  // namespace

SignalWeights StartingSignalWeights() {
  SignalWeights weights;
  weights.fill(kStartingWeight);
  weights[0] = 0;
  weights[v1::DISLIKED_CONTENT] = -2 * kStartingWeight;
  return weights;
}

SignalEvidence::Vector FitSignalShifts(const SignalWeights& weights,
                                       std::span<const Specimen> items) {
  using Vector = SignalEvidence::Vector;
  using Floats = Eigen::Vector<float, kSignalCount>;
  const SignalWeights start = StartingSignalWeights();
  const double prior = 1 / (kPriorDeviation * kPriorDeviation);
  // Entry 0 is the mean of all intercepts.
  Vector slope = prior * (Floats::Map(start.data()) - Floats::Map(weights.data())).cast<double>();
  SignalEvidence::Matrix precision = prior * SignalEvidence::Matrix::Identity();
  precision(0, 0) = 0.1;
  for (const Specimen& item : items) {
    const SignalEvidence* sums = item.model->signals();
    if (!sums) continue;
    const double matured = item.model->evidence().matured();
    const Vector own = matured * sums->information.col(0);
    // The intercept's curvature must be that of these very sums. Signals that barely vary within an
    // item would turn any difference into a push, and retired items are never solved to end it.
    const auto [as_solved, step] = item.Intercept();
    const double total = own[0] + 1 / item.prior_variance;
    const double pending = step * as_solved / total;
    slope += item.weight * (sums->clicked - matured * sums->expected - own * pending);
    precision += item.weight * matured * sums->information;
    precision -= own * (item.weight / total) * own.transpose();
    Pace();
  }
  Vector step = kDamping * precision.llt().solve(slope);
  step[0] = 0;
  if (!step.allFinite()) return Vector::Zero();
  return step * (kLongestStep / std::max(step.lpNorm<Eigen::Infinity>(), kLongestStep));
}

}  // namespace lede
