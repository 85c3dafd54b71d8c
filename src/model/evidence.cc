#include "model/evidence.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/logistic.h"

namespace lede {
namespace {

using Eigen::Index;
using Eigen::MatrixXf;
using Eigen::VectorXf;

constexpr double kMaxLogOdds = 16;
// The longest step that the weights of features take in one Solve.
constexpr float kMaxStep = 4;
// Curvature is sampled so that it always rests on about this many visits for each weight.
constexpr double kSamplesPerWeight = 100;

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

auto ToVector(const auto& values) {
  return VectorXf::Map(values.data(), static_cast<Index>(values.size()));
}

void Store(const auto& matrix, google::protobuf::RepeatedField<float>* field) {
  field->Assign(matrix.data(), matrix.data() + matrix.size());
}

}  // namespace

Evidence::Evidence(const Weights& prior, Micros now)
    : time_(now),
      posterior_(prior),
      gradient_(VectorXf::Zero(prior.mean.size())),
      curvature_(MatrixXf::Zero(prior.mean.size(), prior.mean.size())),
      resolved_(VectorXf::Zero(prior.mean.size())) {}

Evidence::Evidence(const stored::Evidence& stored)
    : time_(stored.time()),
      impressions_(stored.impressions()),
      squared_weights_(stored.squared_weights()),
      implied_impressions_(stored.implied_impressions()),
      clicks_(stored.clicks()),
      expected_(stored.expected()),
      expected_squares_(stored.expected_squares()),
      plain_curvature_(stored.plain_curvature()),
      owed_curvature_(stored.owed_curvature()),
      movement_(stored.movement()),
      posterior_{ToVector(stored.mean()), ToVector(stored.variance())},
      gradient_(ToVector(stored.gradient())),
      curvature_(MatrixXf::Map(stored.curvature().data(), gradient_.size(), gradient_.size())),
      resolved_(ToVector(stored.resolved())) {
  for (int slot = 0; slot < stored.slot_clicks_size(); ++slot) {
    slots_.push_back({stored.slot_clicks(slot), stored.slot_expected(slot)});
  }
}

void Evidence::Save(stored::Evidence& stored) const {
  stored.set_time(time_);
  stored.set_impressions(impressions_);
  stored.set_squared_weights(squared_weights_);
  stored.set_implied_impressions(implied_impressions_);
  stored.set_clicks(clicks_);
  stored.set_expected(expected_);
  stored.set_expected_squares(expected_squares_);
  stored.set_plain_curvature(plain_curvature_);
  stored.set_owed_curvature(owed_curvature_);
  stored.set_movement(movement_);
  Store(posterior_.mean, stored.mutable_mean());
  Store(posterior_.variance, stored.mutable_variance());
  Store(gradient_, stored.mutable_gradient());
  Store(curvature_, stored.mutable_curvature());
  Store(resolved_, stored.mutable_resolved());
  for (const SlotTally& tally : slots_) {
    stored.add_slot_clicks(tally.clicks);
    stored.add_slot_expected(tally.expected);
  }
}

float Evidence::VarianceAt(const Features& visit) const {
  return NonZero(visit).cwiseAbs2().dot(Matching(visit, posterior_.variance));
}

SlotTally& Evidence::Tally(size_t slot) {
  if (slot >= slots_.size()) slots_.resize(slot + 1);
  return slots_[slot];
}

void Evidence::AddImpression(const Features& visit, size_t slot, float offset, double weight) {
  const double stood_in_for = std::min(implied_impressions_, weight);
  implied_impressions_ -= stood_in_for;
  if (weight > stood_in_for) CountImpression(visit, slot, offset, weight - stood_in_for);
}

void Evidence::CountImpression(const Features& visit, size_t slot, float offset, double weight) {
  const double log_odds = std::clamp<double>(
      offset + posterior_.mean[0] + NonZero(visit).dot(Matching(visit, posterior_.mean)),
      -kMaxLogOdds, kMaxLogOdds);
  const double chance = Sigmoid(log_odds);
  const float variance = VarianceAt(visit);
  impressions_ += weight;
  squared_weights_ += weight * weight;
  expected_ += weight * chance;
  expected_squares_ += weight * chance * chance;
  Tally(slot).expected += weight * chance;
  movement_ += weight * chance * (posterior_.variance[0] + variance);
  if (visit.is_plain()) {
    plain_curvature_ += weight * chance * (1 - chance);
    return;
  }
  Matching(visit, gradient_) -= static_cast<float>(weight * chance) * NonZero(visit);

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
  if (owed_curvature_ * kSamplesPerWeight * static_cast<double>(size) < curvature_(0, 0)) return;
  thread_local VectorXf features;
  features.resize(size);
  features << 1, ToVector(visit.values);
  curvature_.selfadjointView<Eigen::Lower>().rankUpdate(
      features, static_cast<float>(std::exchange(owed_curvature_, 0)));
}

void Evidence::AddClick(const Features& visit, size_t slot, float offset, double weight) {
  clicks_ += weight;
  Tally(slot).clicks += weight;
  Matching(visit, gradient_) += static_cast<float>(weight) * NonZero(visit);
  movement_ += weight * (posterior_.variance[0] + VarianceAt(visit));
  if (const double unseen = clicks_ - impressions_; unseen > 0) {
    CountImpression(visit, slot, offset, unseen);
    implied_impressions_ += unseen;
  }
}

void Evidence::Decay(Micros now, Micros half_life) {
  const Micros age = now - time_;
  if (age >= 0 && age < half_life / 1024) return;
  time_ = now;
  // The floor keeps the sums clear of denormal numbers.
  const double kept = std::exp2(-std::clamp(ToSeconds(age) / ToSeconds(half_life), 0.0, 40.0));
  movement_ += (1 - kept) * std::min(information(), 1.0);
  for (double* sum : {&impressions_, &implied_impressions_, &clicks_, &expected_,
                      &expected_squares_, &plain_curvature_, &owed_curvature_}) {
    *sum *= kept;
  }
  squared_weights_ *= kept * kept;
  for (SlotTally& tally : slots_) tally = {tally.clicks * kept, tally.expected * kept};
  gradient_ *= static_cast<float>(kept);
  curvature_ *= static_cast<float>(kept);
}

void Evidence::Solve(const Weights& prior) {
  movement_ = 0;
  SolveIntercept(prior.mean[0], prior.variance[0]);
  if (curvature_(0, 0) > 0) {
    SolveJointly(prior);
  } else {
    const Index width = gradient_.size() - 1;
    posterior_.mean.tail(width) = prior.mean.tail(width);
    posterior_.variance = prior.variance;
    posterior_.variance[0] = static_cast<float>(1 / (information() + 1 / prior.variance[0]));
  }
  resolved_ = 1 - posterior_.variance.array() / prior.variance.array();
}

// Treats the impressions as alike, at the rate that matches both sums, and finds the mode exactly.
void Evidence::SolveIntercept(double prior_mean, double prior_variance) {
  const double start = posterior_.mean[0];
  double low = -kMaxLogOdds;
  double high = kMaxLogOdds;
  double intercept = start;
  for (int iteration = 0; iteration < 50; ++iteration) {
    const double growth = Growth(rate(), intercept - start);
    const double slope = clicks_ - expected_ * growth - (intercept - prior_mean) / prior_variance;
    const double step = slope / (expected_ * growth * (1 - rate() * growth) + 1 / prior_variance);
    (slope > 0 ? low : high) = intercept;
    // Newton's step, or else bisection.
    intercept = intercept + step >= low && intercept + step <= high && std::abs(step) < 2
                    ? intercept + step
                    : (low + high) / 2;
    if (std::abs(step) < 1e-4) break;
  }
  posterior_.mean[0] = static_cast<float>(intercept);
  FollowLevel(expected_ * Growth(rate(), posterior_.mean[0] - start));
}

// One Newton step on all the weights, from a point where the intercept alone is at its best.
void Evidence::SolveJointly(const Weights& prior) {
  thread_local MatrixXf precision;
  thread_local MatrixXf inverse_root;
  const Index size = gradient_.size();
  precision = curvature_;
  precision(0, 0) += static_cast<float>(plain_curvature_);
  // The second term outweighs the rounding that floats gather under heavy traffic.
  precision.diagonal().array() += prior.variance.array().inverse() + 1e-5F * curvature_(0, 0);
  const Eigen::LLT<Eigen::Ref<MatrixXf>> cholesky(precision);
  if (cholesky.info() != Eigen::Success) {
    curvature_ = MatrixXf(curvature_.diagonal().asDiagonal());
    return;
  }
  inverse_root.setIdentity(size, size);
  cholesky.matrixL().solveInPlace(inverse_root);
  posterior_.variance = inverse_root.colwise().squaredNorm();

  VectorXf slope = gradient_ - (posterior_.mean - prior.mean).cwiseQuotient(prior.variance);
  slope[0] = 0;
  VectorXf step = inverse_root.transpose() * (inverse_root * slope);
  if (const float length = step.tail(size - 1).norm(); length > kMaxStep) step *= kMaxStep / length;
  posterior_.mean += step;
  const VectorXf change = curvature_.selfadjointView<Eigen::Lower>() * step;
  gradient_ -= change;
  SetExpected(expected_ + change[0] + plain_curvature_ * step[0]);
}

// Carries the gradient and the curvature to where all log-odds have moved alike.
void Evidence::FollowLevel(double expected) {
  if (information() <= 0) return;
  const double old_information = information();
  const double old_expected = expected_;
  SetExpected(expected);
  if (const double total = curvature_(0, 0) + plain_curvature_; total > 0) {
    gradient_ -= curvature_.col(0) * static_cast<float>((expected_ - old_expected) / total);
  }
  const double scale = information() / old_information;
  curvature_ *= static_cast<float>(scale);
  plain_curvature_ *= scale;
  owed_curvature_ *= scale;
}

void Evidence::SetExpected(double expected) {
  if (expected_ <= 0) return;
  // The rate moves with the count, and must stay within (0, 1).
  const double growth = std::min(std::max(expected / expected_, 1e-9), (1 - 1e-9) / rate());
  expected_ *= growth;
  expected_squares_ *= growth * growth;
  for (SlotTally& tally : slots_) tally.expected *= growth;
}

void Evidence::ShiftSlots(std::span<const float> shifts) {
  double expected = 0;
  for (size_t slot = 0; slot < slots_.size(); ++slot) {
    expected += slots_[slot].expected *= Growth(rate(), shifts[slot]);
  }
  if (expected <= 0) return;
  movement_ += std::abs(expected - expected_) * posterior_.variance[0];
  for (SlotTally& tally : slots_) tally.expected *= expected_ / expected;
  FollowLevel(expected);
}

void Evidence::ChangeBasis(const MatrixXf& features, const MatrixXf& weights) {
  const MatrixXf half = curvature_.selfadjointView<Eigen::Lower>() * features.transpose();
  curvature_ = features * half;
  gradient_ = features * gradient_;
  posterior_.mean = weights * posterior_.mean;
  posterior_.variance.conservativeResizeLike(VectorXf::Ones(gradient_.size()));
}

}  // namespace lede
