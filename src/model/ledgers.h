#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/container/btree_set.h"
#include "base/item_map.h"
#include "model/item_model.h"

namespace lede {

// All that one module knows of one item.
struct Ledger {
  Content content() const { return {tokens, trained}; }

  std::unique_ptr<ItemModel> model;  // From the first impression until long after it retires.
  int64_t impression_count = 0;
  int64_t click_count = 0;
  ItemDates dates;
  Theme theme = kNoTheme;
  bool is_live = false;
  bool is_stale = false;  // Its posterior is behind its evidence or the prior.
  bool is_saved = false;
  ItemKey item = 0;
  uint64_t title_hash = 0;
  uint64_t content_hash = 0;
  std::vector<Token> tokens;
  std::vector<float> trained;
  std::map<std::string, v1::EventTotal> events;
};

// A module's ledgers, in an order that a restart keeps, so that sums over them round alike.
class Ledgers {
 public:
  // Creates it if need be. The reference lasts until the next is created.
  Ledger& Of(ItemKey item) {
    const auto [entry, is_new] = serials_.try_emplace(item, ledgers_.size());
    if (is_new) ledgers_.emplace_back().item = item;
    return ledgers_[entry->second];
  }

  // By ItemKey or ShortKey.
  const Ledger* Find(auto item) const {
    const auto entry = serials_.find(item);
    return entry == serials_.end() ? nullptr : &ledgers_[entry->second];
  }

  // The only ways to give a ledger its model, and to take it away.
  void SetModel(Ledger& ledger, std::unique_ptr<ItemModel> model) {
    ledger.model = std::move(model);
    modelled_.insert(&ledger - ledgers_.data());
  }
  void DropModel(Ledger& ledger) {
    ledger.model.reset();
    ledger.is_saved = false;
    modelled_.erase(&ledger - ledgers_.data());
  }

  // Calls visit(Ledger&) for those with a model, which it must not drop.
  void VisitModelled(const auto& visit) {
    for (const size_t serial : modelled_) visit(ledgers_[serial]);
  }
  // In a large pool, drops the models that rest on least, which bounds their memory. Returns whose.
  std::vector<ItemKey> DropSurplusModels(Micros now);
  void Restore(const stored::Ledger& saved);

  size_t size() const { return ledgers_.size(); }
  auto begin() { return ledgers_.begin(); }
  auto end() { return ledgers_.end(); }
  auto begin() const { return ledgers_.begin(); }
  auto end() const { return ledgers_.end(); }

 private:
  std::vector<Ledger> ledgers_;
  ItemMap<size_t> serials_;
  absl::btree_set<size_t> modelled_;
};

stored::Ledger SaveLedger(const Ledger& ledger);

}  // namespace lede
