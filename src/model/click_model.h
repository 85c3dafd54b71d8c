#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "catalog/activity.h"
#include "catalog/item_table.h"
#include "lede/policy.h"
#include "model/effects.h"
#include "model/features.h"
#include "model/signals.h"
#include "model/tokens.h"
#include "model/weight_tile.h"
#include "trained/trained_model.h"

namespace lede {

struct ModelSettings {
  Micros half_life = 7 * kDay;
  size_t max_features = 64;
  bool shares_weights = true;
};

// An item in a slot, before one reader.
struct Placement {
  ItemKey item = 0;
  size_t slot = 0;
  Standing standing;
  Micros time = 0;
  // False for what is reported without a decision.
  bool is_chosen = true;
  PackedSignals signals;
};

// The trained model whose vectors are to be a module's factors: null and 0 for none. It must last
// until the next change, or while no item is live.
struct TrainedChange {
  const TrainedModel* model = nullptr;
  uint32_t version = 0;
  // That of trained_version(), if it is still at hand.
  const TrainedModel* last = nullptr;
};

// What requests and operators are told of a module as a whole.
struct ModelSummary {
  FeatureSpace feature_space;
  Effects effects = {};
  SignalWeights signal_weights = {};
  std::shared_ptr<const RoleEffects> role_effects;
  Prospects prospects;
  Micros median_click_delay = 0;
  bool clicks_are_stalled = false;
};

// One module's model of clicks, and its totals:
//
//   chance of a click = slot's prominence * sigmoid(shared effects + signals + item's intercept
//                                                   + item's weights . visit's features)
//
// Most-popular, GLM and factor models differ only in what they put in a visit's context. What it
// holds is a function of the calls made on it, in order. One thread at a time.
class ClickModel {
 public:
  // `saved` is from Save, or empty.
  static std::unique_ptr<ClickModel> Create(const stored::Module& saved);
  virtual ~ClickModel() = default;

  // One that knows as much, with no totals and no live items.
  virtual std::unique_ptr<ClickModel> Fork() const = 0;

  virtual void Configure(ModelSettings settings) = 0;
  // On a new version, evidence on the factors is carried over as far as the two models agree, and
  // otherwise starts again. All other evidence is kept.
  virtual void UseTrained(const TrainedChange& change, const ItemTable& items, Micros now) = 0;
  virtual uint32_t trained_version() const = 0;
  // Live items' beliefs are kept up to date. A retired item's evidence is frozen, and goes on
  // informing what items share until it is dropped.
  virtual void SetLive(const Item& item, Micros now) = 0;
  virtual void Retire(ItemKey item) = 0;

  // Sets the visit that the next impressions and clicks belong to. `is_new` is false for a visit
  // that has been here before, and now brings only clicks.
  virtual void BeginVisit(const stored::Context& context, Micros now, bool is_new) = 0;

  // Changes nothing, but makes it faster to add these items' impressions next.
  virtual void Prefetch(std::span<const ItemKey> items) const = 0;

  // What an impression says of its reader: `chance` leaves out their taste for the theme.
  struct Expectation {
    Theme theme;
    float chance;
    float prominence;
  };
  virtual Expectation AddImpression(const Placement& placement) = 0;
  // A click is whichever event the module predicts. `is_timed` is false if `time` is only when it
  // arrived.
  virtual void AddClick(const Placement& placement, Micros time, bool is_timed) = 0;
  // For statistics alone.
  virtual void CountClick(ItemKey item) = 0;
  virtual void AddToTotal(ItemKey item, const std::string& type, int count, double value) = 0;

  // Moves the factors of the visit's reader towards an item that they clicked, and away from others
  // that they were shown. Returns whether `shift` changed.
  virtual bool ShiftFactors(ItemKey clicked, const Activity& activity,
                            stored::FactorShift& shift) const = 0;

  // Brings beliefs up to date: all if `thorough`, or else a bounded number, the furthest out first.
  virtual void Tick(Micros now, bool thorough) = 0;
  virtual bool IsUpToDate() const = 0;

  struct Changes {
    // What is known of every item is out of date, and of no use.
    bool all = false;
    // It is out of date, but will do for a while.
    bool shared = false;
    std::vector<ItemKey> items;
  };
  // Whose beliefs have changed since the last call.
  virtual Changes TakeChanges() = 0;
  virtual ModelSummary Summarise() const = 0;
  virtual Belief BeliefAbout(ItemKey item, Micros now) const = 0;

  virtual void AddTotals(ItemKey item, v1::ItemStats& stats) const = 0;
  // Fills in the estimates, from all the evidence so far.
  virtual void Describe(ItemKey item, Micros now, v1::ItemStats& stats) const = 0;

  // Visits the ledgers changed since the last call. Restore them in order of their serial.
  using LedgerVisitor = std::function<void(uint64_t serial, stored::Ledger&)>;
  virtual void Save(stored::Module& saved, const LedgerVisitor& visit) = 0;
  virtual void Restore(const stored::Ledger& ledger) = 0;
};

}  // namespace lede
