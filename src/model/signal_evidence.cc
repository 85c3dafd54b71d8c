#include "model/signal_evidence.h"

#include <cmath>

#include "model/stored_arrays.h"

namespace lede {

// Data from before a signal was added has fewer entries.
SignalEvidence::SignalEvidence(const stored::SignalEvidence& stored) {
  const int size = stored.clicked_size();
  clicked.head(size) = Load(stored.clicked());
  expected.head(size) = Load(stored.expected());
  information.topLeftCorner(size, size) = Load(stored.information()).reshaped(size, size);
}

void SignalEvidence::Save(stored::SignalEvidence& stored) const {
  Store(clicked, stored.mutable_clicked());
  Store(expected, stored.mutable_expected());
  Store(information, stored.mutable_information());
}

void SignalEvidence::AddImpression(PackedSignals signals, double expected_clicks, double chance) {
  std::array<std::pair<int, double>, kSignalCount> seen;
  size_t count = 0;
  const auto add = [&](int signal, double value) {
    seen[count++] = {signal, value};
    expected[signal] += expected_clicks * value;
    const double curvature = expected_clicks * (1 - chance) * value;
    for (size_t i = 0; i < count; ++i)
      information(signal, seen[i].first) += curvature * seen[i].second;
  };
  add(0, 1);
  signals.Visit(add);
}

void SignalEvidence::AddClick(PackedSignals signals, double weight) {
  clicked[0] += weight;
  signals.Visit([&](int signal, double value) { clicked[signal] += weight * value; });
}

void SignalEvidence::Scale(double on_clicks, double on_expected) {
  clicked *= on_clicks;
  expected *= on_expected;
  information *= on_expected;
}

double SignalEvidence::Shift(const Vector& shifts) {
  if (information(0, 0) <= 0) return 0;
  const Vector change = information.selfadjointView<Eigen::Lower>() * shifts;
  // The part that moves all showings alike is the caller's to apply.
  expected += change - information.col(0) * (change[0] / information(0, 0));
  return expected[0] * std::expm1(change[0] / expected[0]);
}

}  // namespace lede
