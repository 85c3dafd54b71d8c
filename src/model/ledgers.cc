#include "model/ledgers.h"

#include <algorithm>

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
  saved.mutable_trained()->Add(ledger.trained.begin(), ledger.trained.end());
  if (ledger.model) ledger.model->Save(*saved.mutable_model());
  return saved;
}

std::vector<ItemKey> Ledgers::DropSurplusModels(Micros now) {
  constexpr ptrdiff_t kMaxModels = 50'000;
  if (std::ssize(modelled_) <= kMaxModels) return {};
  std::vector<std::pair<double, ItemKey>> worth;
  VisitModelled([&](const Ledger& ledger) {
    const double idle_hours = ToSeconds(std::abs(now - ledger.model->last_shown())) / 3600;
    worth.emplace_back(ledger.model->evidence().impressions() / (1 + idle_hours), ledger.item);
  });
  std::ranges::sort(worth);
  std::vector<ItemKey> dropped(worth.size() - kMaxModels * 9 / 10);
  for (size_t i = 0; i < dropped.size(); ++i) DropModel(Of(dropped[i] = worth[i].second));
  return dropped;
}

void Ledgers::Restore(const stored::Ledger& saved) {
  Ledger& ledger = Of(saved.item());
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
  ledger.trained.assign(saved.trained().begin(), saved.trained().end());
  if (saved.has_model()) SetModel(ledger, std::make_unique<ItemModel>(saved.model()));
  ledger.is_saved = true;
}

}  // namespace lede
