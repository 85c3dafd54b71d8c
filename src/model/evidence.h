#pragma once

#include <Eigen/Core>
#include <span>
#include <vector>

#include "base/micros.h"
#include "lede/stored/checkpoint.pb.h"
#include "model/features.h"

namespace lede {

// Independent normal beliefs about an item's weights: its intercept, then one for each feature.
struct Weights {
  Eigen::VectorXf mean;
  Eigen::VectorXf variance;
};

// An item's clicks in one slot, and how many its current weights predict there.
struct SlotTally {
  double clicks = 0;
  double expected = 0;
};

// What one item's impressions and clicks say about its weights, apart from any prior.
//
// The log-likelihood is kept as a gradient and a curvature at the current mean, and both are
// carried along as the mean moves. Along the intercept the carrying is not linear but follows the
// logistic curve. So a click needs no undoing of its impression, and a backlog of clicks leads to
// the same place as clicks that came at once. docs/model.md has the formulas.
class Evidence {
 public:
  Evidence(const Weights& prior, Micros now);
  explicit Evidence(const stored::Evidence& stored);
  void Save(stored::Evidence& stored) const;

  // `offset` is the log-odds that shared effects add. `weight` is what decay has left of the event.
  void AddImpression(const Features& visit, size_t slot, float offset, double weight);
  void AddClick(const Features& visit, size_t slot, float offset, double weight);

  // Ages the evidence to `now`, in steps too small to matter.
  void Decay(Micros now, Micros half_life);

  // Moves the posterior to where the prior and the evidence put it.
  void Solve(const Weights& prior);

  // Accounts for a change in each slot's shared effect.
  void ShiftSlots(std::span<const float> shifts);

  // Restates the evidence for new features. Both matrices cover the intercept too. Solve next.
  void ChangeBasis(const Eigen::MatrixXf& features, const Eigen::MatrixXf& weights);

  const Weights& posterior() const { return posterior_; }
  // For each weight, the share of its prior variance that the last Solve removed.
  const Eigen::VectorXf& resolved() const { return resolved_; }
  // Roughly how far in log-odds the evidence added since the last Solve could move the posterior.
  double movement() const { return movement_; }
  Micros time() const { return time_; }

  double impressions() const { return impressions_; }
  double clicks() const { return clicks_; }
  double expected() const { return expected_; }
  const std::vector<SlotTally>& slots() const { return slots_; }
  // The click rate of a typical impression that was clicked.
  double rate() const { return expected_ > 0 ? expected_squares_ / expected_ : 0; }
  // The precision that the evidence gives the intercept.
  double information() const { return expected_ - expected_squares_; }
  // Decayed evidence is less noisy than its precision says, by this factor on the variance.
  double noise() const { return impressions_ > 0 ? squared_weights_ / impressions_ : 1; }

 private:
  float VarianceAt(const Features& visit) const;
  void CountImpression(const Features& visit, size_t slot, float offset, double weight);
  SlotTally& Tally(size_t slot);
  void SolveIntercept(double prior_mean, double prior_variance);
  void SolveJointly(const Weights& prior);
  void FollowLevel(double expected);
  void SetExpected(double expected);

  Micros time_;
  double impressions_ = 0;
  double squared_weights_ = 0;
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
  Weights posterior_;
  // Entry 0 is unused: it is clicks_ - expected_.
  Eigen::VectorXf gradient_;
  std::vector<SlotTally> slots_;
  // Only the lower triangle is kept up.
  Eigen::MatrixXf curvature_;
  Eigen::VectorXf resolved_;
};

}  // namespace lede
