#pragma once

#include <Eigen/Core>

#include "lede/stored/checkpoint.pb.h"
#include "model/signals.h"

namespace lede {

// What one item's showings say of the signals' weights. Entry 0, which is no signal, stands for the
// item's intercept.
struct SignalEvidence {
  using Vector = Eigen::Vector<double, kSignalCount>;
  using Matrix = Eigen::Matrix<double, kSignalCount, kSignalCount>;

  SignalEvidence() = default;
  explicit SignalEvidence(const stored::SignalEvidence& stored);
  void Save(stored::SignalEvidence& stored) const;

  void AddImpression(PackedSignals signals, double expected_clicks, double chance);
  void AddClick(PackedSignals signals, double weight);
  void Scale(double on_clicks, double on_expected);

  // Restates the sums for weights that have moved, at the same number of expected clicks. Returns
  // the clicks that the move adds to those.
  double Shift(const Vector& shifts);

  // Sums of the signals: over clicks, and over impressions by their chance of a click.
  Vector clicked = Vector::Zero();
  Vector expected = Vector::Zero();
  // The curvature of the log-likelihood. Only the lower triangle is kept up.
  Matrix information = Matrix::Zero();
};

}  // namespace lede
