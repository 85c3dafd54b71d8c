#pragma once

#include <memory>
#include <vector>

#include "catalog/item_table.h"
#include "learn/settings.h"
#include "rank/outcomes.h"
#include "rank/prices.h"
#include "rank/rule_book.h"
#include "rank/steering.h"

namespace lede {

// What one module learns beside its click model: what clicks are worth, which headlines win, and
// what holds its constraints. One thread at a time.
class Helm {
 public:
  explicit Helm(const stored::Module& saved);
  void Save(stored::Module& saved) const;

  void Configure(std::shared_ptr<const ModuleSettings> settings);
  void UpdateItem(const Item& item) { headlines_.Update(item); }

  // These count the impressions of guarantees in `rules` too.
  void Learn(const stored::Decision& decision, const RosterEditor& roster, RuleBook& rules,
             Micros now);
  void Learn(const stored::Events& events, const RosterEditor& roster, RuleBook& rules,
             const ItemTable& items, Micros now);
  void Tick(RuleBook& rules);

  // If `is_thorough`, with all that has been learned, and otherwise with all but the last moments.
  std::shared_ptr<const Steering> Share(const Roster& roster, const RuleBook& rules, Micros now,
                                        bool is_thorough);

  const Outcomes& outcomes() const { return outcomes_; }
  const HeadlineTests& headlines() const { return headlines_; }
  const std::vector<std::shared_ptr<const Steer>>& quotas() const { return quotas_; }
  const Prices& prices() const { return prices_; }

 private:
  // Null if the rule or the quota is gone.
  const Steer* SteerOf(uint64_t key, RuleBook& rules) const;
  void CountGuaranteed(std::span<const uint64_t> guarantees, std::span<const ItemKey> shown,
                       double lists, const RosterEditor& roster, RuleBook& rules);
  void LearnOutcome(const stored::Event& event, const Item& item, bool has_decision, Micros now);

  std::shared_ptr<const ModuleSettings> settings_;
  std::vector<std::shared_ptr<const Steer>> quotas_;
  Outcomes outcomes_;
  HeadlineTests headlines_;
  Prices prices_;

  std::shared_ptr<const Worths> worths_;
  Micros fit_time_ = 0;
  uint64_t turns_ = 0;
};

}  // namespace lede
