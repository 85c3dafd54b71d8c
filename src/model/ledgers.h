#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "base/hash.h"
#include "model/evidence.h"

namespace lede {

// All that one module knows of one item.
struct Ledger {
  ItemKey item = 0;
  int64_t impression_count = 0;
  int64_t click_count = 0;
  std::unique_ptr<Evidence> evidence;  // From the first impression until long after it retires.
  bool is_live = false;
  bool is_stale = false;  // Its posterior is behind its evidence or the prior.
  bool is_saved = false;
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

  const Ledger* Find(ItemKey item) const {
    const auto entry = serials_.find(item);
    return entry == serials_.end() ? nullptr : &ledgers_[entry->second];
  }

  auto begin() { return ledgers_.begin(); }
  auto end() { return ledgers_.end(); }

 private:
  std::vector<Ledger> ledgers_;
  absl::flat_hash_map<ItemKey, size_t> serials_;
};

stored::Ledger SaveLedger(const Ledger& ledger);
void RestoreLedger(const stored::Ledger& saved, Ledger& ledger);

}  // namespace lede
