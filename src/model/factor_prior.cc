#include "model/factor_prior.h"

#include <Eigen/Cholesky>

#include "model/stored_arrays.h"

namespace lede {
namespace {

using Eigen::Index;

// After this many visits only a share is sampled, and the sums are halved at ten times as many.
constexpr double kEnoughSamples = 2000;

}  // namespace

Eigen::Map<Eigen::MatrixXd> FactorPrior::Sums(const FeatureSpace& space) {
  const auto width = static_cast<int>(space.StartOf(kProductBlock));
  const auto others = static_cast<int>(width - space.StartOf(kNamedBlock));
  state_.mutable_sums()->Resize(width * others, 0);
  return {state_.mutable_sums()->mutable_data(), width, others};
}

void FactorPrior::Observe(const Features& visit, const FeatureSpace& space) {
  if (!visit.has_own_factors || !visit.has_others) return;
  state_.set_visits(state_.visits() + 1);
  if (state_.samples() >= kEnoughSamples && state_.visits() % 64 != 0) return;
  auto sums = Sums(space);
  const Eigen::VectorXd features =
      Eigen::VectorXf::Map(visit.values.data(), sums.rows()).cast<double>();
  sums.noalias() += features * features.tail(sums.cols()).transpose();
  state_.set_samples(state_.samples() + 1);
  if (state_.samples() < 10 * kEnoughSamples) return;
  sums /= 2;
  state_.set_samples(state_.samples() / 2);
}

void FactorPrior::Fit(const FeatureSpace& space) {
  state_.clear_imputation();
  if (state_.samples() == 0) return;
  const auto sums = Sums(space);
  const Index others = sums.cols();
  const auto cross = sums.topRows(sums.rows() - others);
  Eigen::MatrixXd squares = sums.bottomRows(others);
  squares.diagonal().array() += 10.0 / static_cast<double>(others);
  const Eigen::MatrixXd slopes = squares.llt().solve(cross.transpose()).transpose();
  // Factors have a squared length of 1, of which each useless feature explains 1 / samples.
  const double explained = slopes.cwiseProduct(cross).sum();
  const double trust = 1 - static_cast<double>(others) / explained;
  if (trust < 0.5 || explained < 0.01 * state_.samples()) return;
  Store(Eigen::MatrixXf((trust * slopes).cast<float>()), state_.mutable_imputation());
}

std::shared_ptr<const std::vector<float>> FactorPrior::imputation() const {
  if (state_.imputation().empty()) return nullptr;
  return std::make_shared<std::vector<float>>(state_.imputation().begin(),
                                              state_.imputation().end());
}

}  // namespace lede
