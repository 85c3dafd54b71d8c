#include "model/ledgers.h"

namespace lede {

stored::Ledger SaveLedger(const Ledger& ledger) {
  stored::Ledger saved;
  saved.set_item(ledger.item);
  saved.set_impression_count(ledger.impression_count);
  saved.set_click_count(ledger.click_count);
  saved.mutable_events()->insert(ledger.events.begin(), ledger.events.end());
  saved.set_is_stale(ledger.is_stale);
  saved.set_birth_time(ledger.dates.birth);
  saved.set_headline_time(ledger.dates.headline);
  saved.set_title_hash(ledger.title_hash);
  saved.set_content_hash(ledger.content_hash);
  saved.set_theme(ledger.theme);
  for (const Token& token : ledger.tokens) {
    saved.add_tokens(token.key);
    saved.add_token_values(token.value);
  }
  if (ledger.model) ledger.model->Save(*saved.mutable_model());
  return saved;
}

void RestoreLedger(const stored::Ledger& saved, Ledger& ledger) {
  ledger.impression_count = saved.impression_count();
  ledger.click_count = saved.click_count();
  ledger.events.insert(saved.events().begin(), saved.events().end());
  ledger.is_stale = saved.is_stale();
  ledger.dates = {saved.birth_time(), saved.headline_time()};
  ledger.title_hash = saved.title_hash();
  ledger.content_hash = saved.content_hash();
  ledger.theme = saved.theme();
  for (int i = 0; i < saved.tokens_size(); ++i) {
    ledger.tokens.push_back({saved.tokens(i), saved.token_values(i)});
  }
  if (saved.has_model()) ledger.model = std::make_unique<ItemModel>(saved.model());
  ledger.is_saved = true;
}

}  // namespace lede
