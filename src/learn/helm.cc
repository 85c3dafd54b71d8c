#include "learn/helm.h"

#include <algorithm>
#include <set>

#include "base/as_span.h"

namespace lede {

Helm::Helm(const stored::Module& saved)
    : outcomes_(saved.outcomes()), headlines_(saved), prices_(saved.prices()) {}

void Helm::Save(stored::Module& saved) const {
  outcomes_.Save(*saved.mutable_outcomes());
  headlines_.Save(saved);
  *saved.mutable_prices() = prices_.stored();
}

void Helm::Configure(std::shared_ptr<const ModuleSettings> settings) {
  settings_ = std::move(settings);
  const v1::ModuleConfig& config = settings_->config;
  outcomes_.set_half_life(settings_->model.half_life);
  std::set<std::string> types;
  for (const v1::OutcomeConfig& outcome : config.outcomes()) types.insert(outcome.event());
  for (const auto& [type, weight] : config.objective().weights()) types.insert(type);
  types.erase(std::string(kClick));
  for (const std::string& type : types)
    outcomes_.Track(type, settings_->WindowOf(type), /*is_configured=*/true);
  quotas_.clear();
  for (const v1::QuotaConfig& quota : config.objective().quotas())
    quotas_.push_back(std::make_shared<Steer>(quota));
  worths_ = nullptr;
}

void Helm::Learn(const stored::Decision& decision, const RosterEditor& roster, RuleBook& rules,
                 Micros now) {
  if (decision.achievable_clicks() > 0)
    prices_.Add(Prices::kClickFloor, decision.expected_clicks(), decision.achievable_clicks(), 1);
  if (decision.awaits_impressions()) return;
  for (const stored::ShownVariant& shown : decision.variants())
    headlines_.AddImpression(decision.items(static_cast<int>(shown.slot())), shown, now);
  CountGuaranteed(AsSpan(decision.guarantees()), AsSpan(decision.items()), 1, roster, rules);
}

void Helm::Learn(const stored::Events& events, const RosterEditor& roster, RuleBook& rules,
                 const ItemTable& items, Micros now) {
  // Reported impressions come one by one.
  constexpr double kListsInImpression = 0.25;
  for (const stored::Event& event : events.events()) {
    if (event.no_learning()) continue;
    const ItemKey key = event.item();
    if (event.type() == kImpression) {
      if (event.has_variant()) headlines_.AddImpression(key, event.variant(), event.shown_time());
      CountGuaranteed(AsSpan(events.guarantees()), {&key, 1}, kListsInImpression, roster, rules);
    } else if (event.is_target()) {
      if (event.has_variant()) headlines_.AddClick(key, event.variant(), event.shown_time());
      if (!outcomes_.types().empty()) outcomes_.AddClick(*items.Find(key), now);
    }
    if (event.type() != kImpression && event.type() != kClick && event.type() != kRead)
      LearnOutcome(event, *items.Find(key), events.decision() != 0, now);
  }
}

void Helm::LearnOutcome(const stored::Event& event, const Item& item, bool has_decision,
                        Micros now) {
  const int type =
      outcomes_.Track(event.type(), settings_->WindowOf(event.type()), /*is_configured=*/false);
  if (type < 0) return;
  const double cap = settings_->CapOf(event.type());
  const double before = event.earlier_value();
  outcomes_.AddOutcome(type, item, std::clamp(before, -cap, cap),
                       std::clamp(before + AmountOf(event), -cap, cap),
                       has_decision ? now - event.shown_time() : 0, now);
}

const Steer* Helm::SteerOf(uint64_t key, RuleBook& rules) const {
  for (const auto& quota : quotas_) {
    if (quota->key == key) return quota.get();
  }
  const RuleBook::Entry* entry = rules.FindByKey(key);
  return entry ? entry->steer.get() : nullptr;
}

void Helm::CountGuaranteed(std::span<const uint64_t> guarantees, std::span<const ItemKey> shown,
                           double lists, const RosterEditor& roster, RuleBook& rules) {
  for (const uint64_t key : guarantees) {
    const Steer* steer = SteerOf(key, rules);
    if (!steer) continue;
    const int64_t covered = std::ranges::count_if(shown, [&](ItemKey item) {
      if (steer->tag == 0) return item == steer->item;
      const uint32_t* row = roster.rows().Find(item);
      return row && (steer->RowsIn(roster.TileOf(*row)) >> *row % kTileRows & 1) != 0;
    });
    if (RuleBook::Entry* entry = rules.FindByKey(key)) entry->impressions += covered;
    if (steer->rule.min_share() > 0)
      prices_.Add(key, static_cast<double>(covered), static_cast<double>(shown.size()), lists);
  }
}

void Helm::Tick(RuleBook& rules) {
  prices_.Tick([&](uint64_t key) {
    if (key == Prices::kClickFloor) return settings_->config.objective().min_click_share();
    const Steer* steer = SteerOf(key, rules);
    return steer ? steer->rule.min_share() : 0;
  });
}

std::shared_ptr<const Steering> Helm::Share(const Roster& roster, const RuleBook& rules, Micros now,
                                            bool is_thorough) {
  const v1::ObjectiveConfig& objective = settings_->config.objective();
  const bool ranks_by_worth = !objective.weights().empty();
  const auto items = static_cast<Micros>(outcomes_.item_count());
  const Micros spacing =
      (ranks_by_worth ? 1 : 10) * (100 * kMillisecond + items * kMillisecond / 4);
  const bool is_due = (is_thorough && ranks_by_worth) || std::abs(now - fit_time_) >= spacing;
  const bool is_outdated = !worths_ || std::ssize(worths_->types()) != outcomes_.types().size();
  if (is_outdated || (is_due && outcomes_.has_news())) {
    outcomes_.ForgetNews();
    worths_ = outcomes_.Fit(now);
    fit_time_ = now;
  }

  auto steering = std::make_shared<Steering>();
  steering->variant_shares = headlines_.Share();
  steering->worths = worths_;
  if (ranks_by_worth) steering->SetObjective(objective.weights(), roster);
  if (objective.min_click_share() > 0)
    steering->reach = static_cast<float>(prices_.PriceOf(Prices::kClickFloor));
  const auto add = [&](const std::shared_ptr<const Steer>& steer, int64_t impressions) {
    LiveSteer& live = steering->steers.emplace_back(steer, roster, ++turns_);
    live.impressions = impressions;
    if (steer->rule.min_share() > 0) live.lift = static_cast<float>(prices_.PriceOf(steer->key));
  };
  for (const auto& quota : quotas_) add(quota, 0);
  for (const RuleBook::Entry& entry : rules.entries()) {
    // Requests' times come a little out of order.
    if (entry.steer->IsFor(settings_->config.name()) && entry.steer->end > now - kMinute)
      add(entry.steer, entry.impressions);
  }
  return steering;
}

}  // namespace lede
