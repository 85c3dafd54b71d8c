#pragma once

#include <vector>

#include "model/block_fitter.h"
#include "model/click_model.h"
#include "model/content_prior.h"
#include "model/factor_prior.h"
#include "model/ledgers.h"

namespace lede {

// The parts of a module's model that all its items share, and how they are refitted.
class SharedModel {
 public:
  explicit SharedModel(const stored::Module& saved);
  void Save(stored::Module& saved) const;

  // Encodes a visit, first learning the scale of its features if it is new. Returns whether that
  // restated the ledgers' weights, which must then be solved again.
  bool Encode(const stored::Context& context, Micros now, bool is_new, Ledgers& ledgers,
              Features& visit);

  // Makes another trained model's vectors, or with none the callers' own, the factors. The ledgers
  // must then be given their new vectors, and solved again.
  void UseTrained(const TrainedChange& change, Ledgers& ledgers);
  uint32_t trained_version() const { return trained_version_; }
  Trust& trust() { return prior_.trust(); }

  void CountImpression() { schedule_.set_new_impressions(schedule_.new_impressions() + 1); }
  void CountClick() { schedule_.set_new_clicks(schedule_.new_clicks() + 1); }

  // After a flood of clicks, moves all items alike to where they predict as many. Solved one by one
  // from a level that is far out, they would bend their other weights to make up for it.
  void LevelIfFlooded(Ledgers& ledgers);

  // Refits if enough has happened, and drops evidence that is too old. Returns whether it did,
  // after which the live ledgers must be solved again.
  bool RefitIfDue(Micros now, bool thorough, Ledgers& ledgers);
  // Whether enough time has passed to look again at the items whose clicks are still coming.
  bool IsMaturingDue(Micros now);

  // Solves an item's model, which need not be the ledger's own.
  void Solve(const Ledger& ledger, ItemModel& model, Micros now) const;

  Prospects prospects() const;
  const FeatureSpace& space() const { return space_; }
  const ContentPrior& prior() const { return prior_; }
  const Effects& effects() const { return effects_; }
  const SignalWeights& signal_weights() const { return signal_weights_; }
  ClickStream& stream() { return stream_; }
  const ClickStream& stream() const { return stream_; }

  ModelSettings settings;

 private:
  void ChangeBasis(int block, const BasisChange& change, Ledgers& ledgers);
  bool IsRefitDue(Micros now, bool thorough) const;
  std::vector<Specimen> GatherSpecimens(Micros now, Ledgers& ledgers);
  void RefitEffects(std::span<const Specimen> items, Ledgers& ledgers);
  void RefitSignals(std::span<const Specimen> items, Ledgers& ledgers);
  void RefitDriftShares(std::span<const Specimen> items);

  std::vector<BlockFitter> fitters_;
  FactorPrior factor_prior_;
  FeatureSpace space_;
  ContentPrior prior_;
  Effects effects_;
  SignalWeights signal_weights_;
  PerSpeed drift_shares_;
  ClickStream stream_;
  stored::Schedule schedule_;
  uint32_t trained_version_;
  FactorBridges bridges_;
};

}  // namespace lede
