#pragma once

#include <Eigen/Core>

#include "base/micros.h"

// An item's log-odds wander, fastest while it is young. How fast is not known, so a filter runs for
// each of a few speeds, and their answers are averaged by how well each foretold the clicks.
namespace lede {

// A number for each speed.
using PerSpeed = Eigen::Array4f;

// The share of items at each speed, before any is seen.
PerSpeed StartingDriftShares();

// The dates that drift goes by.
struct ItemDates {
  Micros birth = 0;
  Micros headline = -kForever;  // When its title last changed.
};

// How an item stood at its last showing, against what it would be if it had never changed.
struct Drift {
  // The variance added by now.
  float VarianceAt(Micros now, ItemDates dates) const;

  Micros time = 0;
  float shift = 0;
  float variance = 0;
  // The chance of each speed.
  PerSpeed chances = StartingDriftShares();
};

// A Gamma-Poisson filter, discounted by the clock as a Kalman filter is.
class DriftFilter {
 public:
  // The prior is over the log of the clicks that come for each that is expected.
  DriftFilter(double prior_mean, double prior_variance, ItemDates dates);

  // Takes periods in order. One is pooled with those before it until they span `grain`.
  void Add(Micros time, Micros grain, double clicks, double expected);
  Drift Finish(const PerSpeed& shares);

 private:
  void Step();

  ItemDates dates_;
  Micros time_ = -kForever;
  PerSpeed shape_;
  PerSpeed rate_;
  PerSpeed log_likelihood_ = PerSpeed::Zero();
  double still_shape_;
  double still_rate_;
  // Periods too thin to be worth a step each.
  Micros pooled_since_ = 0;
  Micros next_time_ = 0;
  double clicks_ = 0;
  double expected_ = 0;
};

}  // namespace lede
