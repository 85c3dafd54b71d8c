#pragma once

#include <Eigen/Core>

#include "lede/stored/checkpoint.pb.h"
#include "model/features.h"

namespace lede {

// Independent normal beliefs about an item's weights: its intercept, then one for each feature.
struct Weights {
  Eigen::VectorXf mean;
  Eigen::VectorXf variance;
};

// How much one showing counts. Its chance of a click is prominence * sigmoid(offset + the item's
// part).
struct Exposure {
  float offset = 0;      // The log-odds that shared effects add.
  float prominence = 1;  // Its slot's, against the first's.
  double weight = 1;     // What decay has left of it.
};

// What one item's impressions and clicks say about its weights, apart from any prior.
//
// The log-likelihood is kept as a gradient and a curvature at the current mean, and both are
// carried along as the mean moves. Along the intercept the carrying is not linear but follows the
// logistic curve. So a click needs no undoing of its impression, and a backlog of clicks leads to
// the same place as clicks that came at once. docs/model.md has the formulas.
class Evidence {
 public:
  explicit Evidence(const Weights& prior);
  explicit Evidence(const stored::Evidence& stored);
  void Save(stored::Evidence& stored) const;

  void Prefetch() const;
  // Each returns what it added to expected().
  double AddImpression(const Features& visit, Exposure exposure);
  double AddClick(const Features& visit, Exposure exposure);

  void Decay(double kept);

  // Moves the posterior to where the prior and the evidence put it. `matured` is the share of the
  // impressions whose clicks can have arrived.
  void Solve(const Weights& prior, double matured);

  void ShiftIntercept(double shift);

  // Restates the evidence for log-odds that have all moved alike, to where that many are expected.
  void FollowLevel(double expected);

  // Restates the evidence for slots that are that many times as prominent.
  void ScaleProminence(double factor);

  // Restates the evidence for new features. Both matrices cover the intercept too. Solve next.
  void ChangeBasis(const Eigen::MatrixXf& features, const Eigen::MatrixXf& weights);

  const Weights& posterior() const { return posterior_; }
  // About what the posterior's variances will be once the awaited clicks have come.
  void ForeseeVariances(Eigen::VectorXf& variances) const;
  // Roughly how far in log-odds the evidence added since the last Solve could move the posterior.
  double movement() const { return movement_; }
  // Whether the clicks that it still awaits could move the posterior.
  bool IsMaturing() const { return (1 - matured_) * expected_ * posterior_.variance[0] > 0.01; }

  double impressions() const { return impressions_; }
  double clicks() const { return clicks_; }
  // The clicks that the current weights predict, once all have come.
  double expected() const { return expected_; }
  double matured() const { return matured_; }
  // The click rate of a typical impression that was clicked.
  double rate() const { return expected_ > 0 ? expected_squares_ / expected_ : 0; }

  // The precision that the evidence gives the intercept, and its slope at that value.
  double information() const { return matured_ * (expected_ - expected_squares_); }
  double InterceptPull(double intercept) const {
    return clicks_ - matured_ * expected_ + information() * (posterior_.mean[0] - intercept);
  }
  // The same for each weight, with the others integrated out, at 0 and as of the last Solve.
  const Eigen::VectorXf& precision() const { return precision_; }
  const Eigen::VectorXf& pull() const { return pull_; }
  double CurvatureAlong(const Eigen::VectorXf& step) const;

 private:
  double CountImpression(const Features& visit, Exposure exposure);
  void SolveIntercept(double prior_mean, double prior_variance);
  void SolveJointly(const Weights& prior);
  void SetExpected(double expected);

  double impressions_ = 0;
  // Stand-ins for the impressions of clicks that came first.
  double implied_impressions_ = 0;
  double clicks_ = 0;
  // Over impressions, the sums of the predicted chance and of its square.
  double expected_ = 0;
  double expected_squares_ = 0;
  // From visits without features, which touch only the intercept.
  double plain_curvature_ = 0;
  // From visits with features, not yet added to `curvature_`.
  double owed_curvature_ = 0;
  double movement_ = 0;
  double matured_ = 0;
  Weights posterior_;
  // As if all clicks had come. Entry 0 of both is unused.
  Eigen::VectorXf gradient_;
  Eigen::VectorXd clicked_features_;
  // Only the lower triangle is kept up.
  Eigen::MatrixXf curvature_;
  Eigen::VectorXf precision_;
  Eigen::VectorXf pull_;
};

}  // namespace lede
