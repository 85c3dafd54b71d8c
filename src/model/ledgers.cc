#include "model/ledgers.h"

namespace lede {

stored::Ledger SaveLedger(const Ledger& ledger) {
  stored::Ledger saved;
  saved.set_item(ledger.item);
  saved.set_impression_count(ledger.impression_count);
  saved.set_click_count(ledger.click_count);
  saved.mutable_events()->insert(ledger.events.begin(), ledger.events.end());
  saved.set_is_stale(ledger.is_stale);
  if (ledger.evidence) ledger.evidence->Save(*saved.mutable_evidence());
  return saved;
}

void RestoreLedger(const stored::Ledger& saved, Ledger& ledger) {
  ledger.impression_count = saved.impression_count();
  ledger.click_count = saved.click_count();
  ledger.events.insert(saved.events().begin(), saved.events().end());
  ledger.is_stale = saved.is_stale();
  if (saved.has_evidence()) ledger.evidence = std::make_unique<Evidence>(saved.evidence());
  ledger.is_saved = true;
}

}  // namespace lede
