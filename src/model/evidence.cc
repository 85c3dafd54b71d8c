#include "model/evidence.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/logistic.h"
#include "base/prefetch.h"
#include "kernels/simd.h"
#include "model/stored_arrays.h"

namespace lede {
namespace {

using Eigen::Index;
using Eigen::MatrixXf;
using Eigen::VectorXf;

constexpr float kMaxLogOdds = 16;
// The longest step that the weights of features take in one Solve.
constexpr float kMaxStep = 4;
// Curvature is sampled so that it always rests on about this many visits for each weight.
constexpr double kSamplesPerWeight = 30;

// The nonzero features of a visit, and the matching part of a vector that starts with the
// intercept.
auto NonZero(const Features& visit) {
  return VectorXf::Map(visit.values.data() + visit.first,
                       static_cast<Index>(visit.last - visit.first));
}
auto Matching(const Features& visit, auto& weights) {
  return weights.segment(static_cast<Index>(visit.first + 1),
                         static_cast<Index>(visit.last - visit.first));
}

// The factor on the clicks expected from impressions at `rate` when their log-odds rise by `shift`.
double Growth(double rate, double shift) { return 1 / (rate + (1 - rate) * std::exp(-shift)); }

}  // namespace

Evidence::Evidence(const Weights& prior)
    : posterior_(prior),
      gradient_(VectorXf::Zero(prior.mean.size())),
      clicked_features_(Eigen::VectorXd::Zero(prior.mean.size())),
      curvature_(MatrixXf::Zero(prior.mean.size(), prior.mean.size())),
      precision_(gradient_),
      pull_(gradient_) {}

Evidence::Evidence(const stored::Evidence& stored)
    : impressions_(stored.impressions()),
      implied_impressions_(stored.implied_impressions()),
      clicks_(stored.clicks()),
      expected_(stored.expected()),
      expected_squares_(stored.expected_squares()),
      plain_curvature_(stored.plain_curvature()),
      owed_curvature_(stored.owed_curvature()),
      movement_(stored.movement()),
      matured_(stored.matured()),
      posterior_{Load(stored.mean()), Load(stored.variance())},
      gradient_(Load(stored.gradient())),
      clicked_features_(Load(stored.clicked_features())),
      curvature_(Load(stored.curvature()).reshaped(gradient_.size(), gradient_.size())),
      precision_(Load(stored.precision())),
      pull_(Load(stored.pull())) {}

void Evidence::Save(stored::Evidence& stored) const {
  stored.set_impressions(impressions_);
  stored.set_implied_impressions(implied_impressions_);
  stored.set_clicks(clicks_);
  stored.set_expected(expected_);
  stored.set_expected_squares(expected_squares_);
  stored.set_plain_curvature(plain_curvature_);
  stored.set_owed_curvature(owed_curvature_);
  stored.set_movement(movement_);
  stored.set_matured(matured_);
  Store(posterior_.mean, stored.mutable_mean());
  Store(posterior_.variance, stored.mutable_variance());
  Store(gradient_, stored.mutable_gradient());
  Store(clicked_features_, stored.mutable_clicked_features());
  Store(curvature_, stored.mutable_curvature());
  Store(precision_, stored.mutable_precision());
  Store(pull_, stored.mutable_pull());
}

void Evidence::Prefetch() const {
  for (const VectorXf* vector : {&posterior_.mean, &posterior_.variance, &gradient_}) {
    lede::Prefetch<float>({vector->data(), static_cast<size_t>(vector->size())});
  }
}

double Evidence::AddImpression(const Features& visit, Exposure exposure) {
  const double stood_in_for = std::min(implied_impressions_, exposure.weight);
  implied_impressions_ -= stood_in_for;
  exposure.weight -= stood_in_for;
  return exposure.weight > 0 ? CountImpression(visit, exposure) : 0;
}

double Evidence::CountImpression(const Features& visit, Exposure exposure) {
  impressions_ += exposure.weight;
  const double weight = exposure.weight * exposure.prominence;
  const float log_odds = std::clamp(
      exposure.offset + posterior_.mean[0] + NonZero(visit).dot(Matching(visit, posterior_.mean)),
      -kMaxLogOdds, kMaxLogOdds);
  const double chance = Sigmoid(log_odds);
  const double expected = weight * chance;
  const float variance = NonZero(visit).cwiseAbs2().dot(Matching(visit, posterior_.variance));
  expected_ += expected;
  expected_squares_ += expected * chance;
  movement_ += expected * (posterior_.variance[0] + variance);
  if (visit.is_plain()) {
    plain_curvature_ += expected * (1 - chance);
    return expected;
  }
  Matching(visit, gradient_) -= static_cast<float>(expected) * NonZero(visit);

  // Where the weights are in real doubt, the curvature at their mean can be near zero, and a
  // surprise would then overshoot. So take its average over the posterior.
  double curvature = chance * (1 - chance);
  if (variance > 1) {
    const double spread = std::sqrt(1 + std::numbers::pi / 8 * (variance - 1));
    const double average_chance = Sigmoid(log_odds / spread);
    curvature = average_chance * (1 - average_chance) / spread;
  }
  owed_curvature_ += weight * curvature;
  const Index size = gradient_.size();
  if (owed_curvature_ * kSamplesPerWeight * static_cast<double>(size) >= curvature_(0, 0)) {
    thread_local VectorXf features;
    features.resize(size);
    features << 1, VectorXf::Map(visit.values.data(), size - 1);
    AddOuterProduct(features.data(), size, static_cast<float>(std::exchange(owed_curvature_, 0)),
                    curvature_.data());
  }
  return expected;
}

double Evidence::AddClick(const Features& visit, Exposure exposure) {
  const double weight = exposure.weight;
  clicks_ += weight;
  Matching(visit, gradient_) += static_cast<float>(weight) * NonZero(visit);
  Matching(visit, clicked_features_) += weight * NonZero(visit).cast<double>();
  movement_ += weight * (posterior_.variance[0] +
                         NonZero(visit).cwiseAbs2().dot(Matching(visit, posterior_.variance)));
  const double unseen = clicks_ - impressions_;
  if (unseen <= 0) return 0;
  implied_impressions_ += unseen;
  exposure.weight = unseen;
  return CountImpression(visit, exposure);
}

void Evidence::Decay(double kept) {
  movement_ += (1 - kept) * std::min(information(), 1.0);
  for (double* sum : {&impressions_, &implied_impressions_, &clicks_, &expected_,
                      &expected_squares_, &plain_curvature_, &owed_curvature_}) {
    *sum *= kept;
  }
  clicked_features_ *= kept;
  curvature_ *= static_cast<float>(kept);
  for (VectorXf* sums : {&gradient_, &precision_, &pull_}) *sums *= static_cast<float>(kept);
}

void Evidence::Solve(const Weights& prior, double matured) {
  movement_ = 0;
  // Each click shows that its own impression has matured.
  matured_ = std::min(std::max(matured, clicks_ / impressions_), 1.0);
  SolveIntercept(prior.mean[0], prior.variance[0]);
  if (curvature_(0, 0) > 0) {
    SolveJointly(prior);
  } else {
    const Index width = gradient_.size() - 1;
    posterior_.mean.tail(width) = prior.mean.tail(width);
    posterior_.variance = prior.variance;
    posterior_.variance[0] = static_cast<float>(1 / (information() + 1 / prior.variance[0]));
  }
  precision_ = (posterior_.variance.cwiseInverse() - prior.variance.cwiseInverse()).cwiseMax(0);
  pull_ = (posterior_.mean - prior.mean).cwiseQuotient(prior.variance) +
          precision_.cwiseProduct(posterior_.mean);
}

// Treats the impressions as alike, at the rate that matches both sums, and finds the mode exactly.
void Evidence::SolveIntercept(double prior_mean, double prior_variance) {
  const double start = posterior_.mean[0];
  double low = -kMaxLogOdds;
  double high = kMaxLogOdds;
  double intercept = start;
  for (int iteration = 0; iteration < 50; ++iteration) {
    const double growth = Growth(rate(), intercept - start);
    const double expected = matured_ * expected_ * growth;
    const double slope = clicks_ - expected - (intercept - prior_mean) / prior_variance;
    const double step = slope / (expected * (1 - rate() * growth) + 1 / prior_variance);
    (slope > 0 ? low : high) = intercept;
    // Newton's step, or else bisection.
    intercept = intercept + step >= low && intercept + step <= high && std::abs(step) < 2
                    ? intercept + step
                    : (low + high) / 2;
    if (std::abs(step) < 1e-4) break;
  }
  ShiftIntercept(intercept - start);
}

void Evidence::ShiftIntercept(double shift) {
  const float start = posterior_.mean[0];
  posterior_.mean[0] = std::clamp(static_cast<float>(start + shift), -kMaxLogOdds, kMaxLogOdds);
  FollowLevel(expected_ * Growth(rate(), posterior_.mean[0] - start));
}

// One Newton step on all the weights, from a point where the intercept alone is at its best.
void Evidence::SolveJointly(const Weights& prior) {
  thread_local MatrixXf precision;
  thread_local MatrixXf inverse_root;
  const Index size = gradient_.size();
  const auto matured = static_cast<float>(matured_);
  precision = matured * curvature_;
  precision(0, 0) += matured * static_cast<float>(plain_curvature_);
  // The second term outweighs the rounding that floats gather under heavy traffic.
  precision.diagonal().array() +=
      prior.variance.array().inverse() + 1e-5F * matured * curvature_(0, 0);
  const Eigen::LLT<Eigen::Ref<MatrixXf>> cholesky(precision);
  if (cholesky.info() != Eigen::Success) {
    curvature_ = MatrixXf(curvature_.diagonal().asDiagonal());
    return;
  }
  inverse_root.setIdentity(size, size);
  cholesky.matrixL().solveInPlace(inverse_root);
  posterior_.variance = inverse_root.colwise().squaredNorm();

  VectorXf slope = matured * gradient_ + (1 - matured) * clicked_features_.cast<float>() -
                   (posterior_.mean - prior.mean).cwiseQuotient(prior.variance);
  slope[0] = 0;
  VectorXf step = inverse_root.transpose() * (inverse_root * slope);
  if (const float length = step.tail(size - 1).norm(); length > kMaxStep) step *= kMaxStep / length;
  posterior_.mean += step;
  const VectorXf change = curvature_.selfadjointView<Eigen::Lower>() * step;
  gradient_ -= change;
  const double shift =
      (change[0] + plain_curvature_ * step[0]) / (curvature_(0, 0) + plain_curvature_);
  SetExpected(expected_ * Growth(rate(), shift));
}

void Evidence::FollowLevel(double expected) {
  const double old_information = expected_ - expected_squares_;
  if (old_information <= 0) return;
  const double old_expected = expected_;
  SetExpected(expected);
  if (const double total = curvature_(0, 0) + plain_curvature_; total > 0) {
    gradient_ -= curvature_.col(0) * static_cast<float>((expected_ - old_expected) / total);
  }
  const double scale = (expected_ - expected_squares_) / old_information;
  curvature_ *= static_cast<float>(scale);
  plain_curvature_ *= scale;
  owed_curvature_ *= scale;
}

void Evidence::ScaleProminence(double factor) {
  for (double* sum : {&expected_, &expected_squares_, &plain_curvature_, &owed_curvature_})
    *sum *= factor;
  curvature_ *= static_cast<float>(factor);
  gradient_ = (factor * gradient_.cast<double>() + (1 - factor) * clicked_features_).cast<float>();
}

void Evidence::SetExpected(double expected) {
  if (expected_ <= 0) return;
  // The rate moves with the count, and must stay within (0, 1).
  const double growth = std::min(std::max(expected / expected_, 1e-9), (1 - 1e-9) / rate());
  expected_ *= growth;
  expected_squares_ *= growth * growth;
}

void Evidence::ForeseeVariances(VectorXf& variances) const {
  const auto awaited = static_cast<float>(1 - matured_);
  variances = awaited * curvature_.diagonal();
  variances[0] = awaited * static_cast<float>(expected_ - expected_squares_);
  variances = (variances + posterior_.variance.cwiseInverse()).cwiseInverse();
}

double Evidence::CurvatureAlong(const VectorXf& step) const {
  return matured_ * step.dot(curvature_.selfadjointView<Eigen::Lower>() * step);
}

void Evidence::ChangeBasis(const MatrixXf& features, const MatrixXf& weights) {
  const MatrixXf half = curvature_.selfadjointView<Eigen::Lower>() * features.transpose();
  curvature_ = features * half;
  gradient_ = features * gradient_;
  clicked_features_ = features.cast<double>() * clicked_features_;
  precision_ = pull_ = VectorXf::Zero(gradient_.size());
  posterior_.mean = weights * posterior_.mean;
  posterior_.variance.conservativeResizeLike(VectorXf::Ones(gradient_.size()));
}

}  // namespace lede
