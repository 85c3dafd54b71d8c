#pragma once

#include <optional>

#include "base/copy_on_write.h"
#include "model/click_stream.h"
#include "model/drift.h"
#include "model/effects.h"
#include "model/evidence.h"
#include "model/signal_evidence.h"
#include "model/tokens.h"

namespace lede {

// One showing of an item, as the model learns from it.
struct Showing {
  Micros time = 0;
  Levels levels = {};
  Exposure exposure;
  // No click is awaited: if there is one, it is reported along with it.
  bool is_settled = false;
  PackedSignals signals;
};

// One item's evidence in one module: on its weights, by level of each shared effect, and over time.
class ItemModel {
 public:
  using PerLevel = Eigen::Array<double, kLevelCount, 1>;

  ItemModel(const Weights& prior, Micros now) : evidence_(prior), time_(now) { drift_.time = now; }
  explicit ItemModel(const stored::ItemModel& stored);
  void Save(stored::ItemModel& stored) const;

  // What AddImpression touches: in the object, and then what that points to.
  void PrefetchOwn() const;
  void PrefetchParts() const;

  // Returns the chance of a click.
  double AddImpression(const Features& visit, const Showing& showing);
  void AddClick(const Features& visit, const Showing& showing);

  // Ages the evidence to `now`, in steps too small to matter.
  void Decay(Micros now, Micros half_life) {
    if (now < time_ || now - time_ >= half_life / 1024) DecayTo(now, half_life);
  }

  // Brings the posterior and the drift up to date, from the clicks that can have arrived.
  void Solve(const Weights& prior, const ClickStream& stream, const PerSpeed& drift_shares,
             ItemDates dates, Micros now);

  // How many clicks its weights predict, of those that can have arrived.
  double ClicksDue(const ClickStream& stream) const;
  // The same by level. The clicks still awaited are those of its latest ages and hours.
  PerLevel LevelsDue(const ClickStream& stream, ItemDates dates) const;
  void ShiftIntercept(double shift);

  // Accounts for a change in the shared effects. `shrinkage` is e to the minus each shift.
  void ShiftEffects(const PerLevel& shrinkage, ItemDates dates);
  void ShiftSignals(const SignalEvidence::Vector& shifts);

  void ChangeBasis(const Eigen::MatrixXf& features, const Eigen::MatrixXf& weights) {
    evidence_.ChangeBasis(features, weights);
  }

  const Evidence& evidence() const { return evidence_; }
  const Drift& drift() const { return drift_; }
  // Null until it has been shown with signals.
  const SignalEvidence* signals() const { return signals_ ? &**signals_ : nullptr; }
  // When it was last shown, or else made.
  Micros last_shown() const {
    return timeline_.periods().empty() ? time_ : timeline_.periods().back().end;
  }
  const PerLevel& level_clicks() const { return level_clicks_; }
  // Impressions, as if all had been in the first slot.
  double exposure() const { return exposure_; }
  Micros time() const { return time_; }

 private:
  void DecayTo(Micros now, Micros half_life);
  void Forget(double kept);
  // Brings the other sums in step with the evidence, which expected that many. Returns the factor.
  double FollowEvidence(double expected_before);
  void AddExpected(const Showing& showing, double expected);
  void ScaleSignals(double on_clicks, double on_expected);

  Evidence evidence_;
  Micros time_;
  double exposure_ = 0;
  Timeline timeline_;  // Its exposure is in expected clicks.
  std::optional<CopyOnWrite<SignalEvidence>> signals_;
  PerLevel level_expected_ = PerLevel::Zero();
  PerLevel level_clicks_ = PerLevel::Zero();
  Drift drift_;
};

// What an item's prior comes from.
struct Content {
  std::span<const Token> tokens;
  // As TrainedItems gives it.
  std::span<const float> trained;
};

// An item as the fits across items see it.
struct Specimen {
  // The precision of its intercept, and how far that has yet to move.
  std::pair<double, double> Intercept() const {
    const Evidence& evidence = model->evidence();
    const double precision = evidence.information() + 1 / prior_variance;
    const double surprise = evidence.clicks() - evidence.matured() * evidence.expected();
    return {precision,
            (surprise - (evidence.posterior().mean[0] - prior_mean) / prior_variance) / precision};
  }

  const ItemModel* model;
  Content content;
  ItemDates dates;
  double weight;  // Less than 1 for an item that retired some time ago.
  // Of its intercept.
  float prior_mean;
  float prior_variance;
};

}  // namespace lede
