#include "model/drift.h"

#include <algorithm>
#include <cmath>

namespace lede {
namespace {

// Variance gained per unit of an item's own time.
PerSpeed Speeds() { return {0.0005F, 0.008F, 0.06F, 0.5F}; }
// Gained when the headline changes.
constexpr float kHeadlineVariance = 0.15F;

// A unit passes when the age grows by a factor of e, and another each day.
float OwnTime(Micros time, ItemDates dates) {
  const auto hours =
      static_cast<float>(std::max<Micros>(time - dates.birth, 0)) / static_cast<float>(kHour);
  return std::log1p(hours) + hours / 24;
}

PerSpeed Wandering(Micros from, Micros to, ItemDates dates) {
  return Speeds() * std::max(OwnTime(to, dates) - OwnTime(from, dates), 0.0F) +
         (from < dates.headline && dates.headline <= to ? kHeadlineVariance : 0);
}

}  // namespace

PerSpeed StartingDriftShares() { return {0.4F, 0.35F, 0.2F, 0.05F}; }

float Drift::VarianceAt(Micros now, ItemDates dates) const {
  return variance + (chances * Wandering(time, now, dates)).sum();
}

DriftFilter::DriftFilter(double prior_mean, double prior_variance, ItemDates dates)
    : dates_(dates),
      still_shape_(1 / prior_variance),
      still_rate_(std::exp(-prior_mean) / prior_variance) {
  shape_.setConstant(static_cast<float>(still_shape_));
  rate_.setConstant(static_cast<float>(still_rate_));
}

void DriftFilter::Add(Micros time, Micros grain, double clicks, double expected) {
  if ((expected_ >= 1 && time - pooled_since_ >= grain) ||
      (next_time_ < dates_.headline && dates_.headline <= time)) {
    Step();
  }
  if (expected_ == 0) pooled_since_ = time;
  next_time_ = time;
  clicks_ += clicks;
  expected_ += expected;
}

void DriftFilter::Step() {
  if (expected_ < 1e-3) return;
  if (time_ != -kForever) {
    // Never so far that a click or two could make a hit of anything.
    const PerSpeed kept =
        (1 / (1 + shape_ * Wandering(time_, next_time_, dates_))).max((1.5F / shape_).min(1));
    shape_ *= kept;
    rate_ *= kept;
  }
  time_ = next_time_;
  still_shape_ += clicks_;
  still_rate_ += expected_;
  const auto clicks = static_cast<float>(std::exchange(clicks_, 0));
  const auto expected = static_cast<float>(std::exchange(expected_, 0));
  // The negative binomial's, by Stirling's formula, less the terms that all speeds share.
  log_likelihood_ += (shape_ - 0.5F) * (clicks / shape_).log1p() -
                     shape_ * (expected / rate_).log1p() +
                     clicks * ((shape_ + clicks) / (rate_ + expected)).log();
  log_likelihood_ -= log_likelihood_.maxCoeff();
  shape_ += clicks;
  rate_ += expected;
}

Drift DriftFilter::Finish(const PerSpeed& shares) {
  Step();
  Drift drift{.time = next_time_, .chances = shares * log_likelihood_.max(-40).exp()};
  drift.chances /= drift.chances.sum();
  const PerSpeed shifts = (shape_ / rate_ * static_cast<float>(still_rate_ / still_shape_)).log();
  drift.shift = (drift.chances * shifts).sum();
  drift.variance =
      std::max(0.0F, (drift.chances * (1 / shape_ + (shifts - drift.shift).square())).sum() -
                         static_cast<float>(1 / still_shape_));
  return drift;
}

}  // namespace lede
