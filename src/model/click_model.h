#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/hash.h"
#include "base/micros.h"
#include "lede/stored/checkpoint.pb.h"
#include "model/features.h"
#include "model/weight_tile.h"

namespace lede {

struct ModelSettings {
  Micros half_life = 12 * kHour;
  size_t max_features = 64;
};

// One module's model of clicks, and its totals:
//
//   log-odds of a click = slot effect + item's intercept + item's weights . visit's features
//
// Most-popular, GLM and factor models differ only in what they put in a visit's context. What it
// holds is a function of the calls made on it, in order. One thread at a time.
class ClickModel {
 public:
  // `saved` is from Save, or empty.
  static std::unique_ptr<ClickModel> Create(const stored::Module& saved);
  virtual ~ClickModel() = default;

  virtual void Configure(ModelSettings settings) = 0;
  // Live items' beliefs are kept up to date; the others' evidence is frozen, then dropped.
  virtual void SetLive(ItemKey item, bool live) = 0;

  // Sets the visit that the next impressions and clicks belong to. `age` is how long ago it was.
  virtual void BeginVisit(const stored::Context& context, Micros now, Micros age) = 0;
  virtual void AddImpression(ItemKey item, size_t slot) = 0;
  virtual void AddClick(ItemKey item, size_t slot) = 0;
  virtual void AddToTotal(ItemKey item, const std::string& type, int count, double value) = 0;

  // Brings beliefs up to date: all if `thorough`, or else a bounded number, the furthest out first.
  virtual void Tick(Micros now, bool thorough) = 0;
  virtual bool IsUpToDate() const = 0;

  struct Changes {
    bool all = false;
    std::vector<ItemKey> items;
  };
  // Whose beliefs have changed since the last call.
  virtual Changes TakeChanges() = 0;
  virtual const FeatureSpace& feature_space() const = 0;
  virtual Belief BeliefAbout(ItemKey item) const = 0;

  // Fills in totals and estimates, from all the evidence so far.
  virtual void Describe(ItemKey item, Micros now, v1::ItemStats& stats) const = 0;

  // Visits the ledgers changed since the last call. Restore them in order of their serial.
  using LedgerVisitor = std::function<void(uint64_t serial, stored::Ledger&)>;
  virtual void Save(stored::Module& saved, const LedgerVisitor& visit) = 0;
  virtual void Restore(const stored::Ledger& ledger) = 0;
};

}  // namespace lede
