#include "rank/prices.h"

#include <algorithm>
#include <cmath>

namespace lede {
namespace {

// A price moves in proportion to the lists that it has seen, up to this many a tick.
constexpr double kListsInStep = 100;
constexpr double kShareGain = 0.25;
constexpr double kListsRemembered = 10'000;

// A price that swings serves lists that are poor on both counts. So it moves fast only while it has
// long been far from its target.
double FloorGain(const stored::Prices::Price& price, double target) {
  const double achieved = price.whole() > 0 ? price.won() / price.whole() : 1;
  return 0.002 + 0.4 * std::min(std::pow((achieved - target) / (1 - target), 2), 1.0);
}

}  // namespace

void Prices::Add(uint64_t key, double won, double whole, double lists) {
  auto& prices = *saved_.mutable_prices();
  const auto found = std::find_if(prices.begin(), prices.end(),
                                  [&](const auto& each) { return each.key() == key; });
  stored::Prices::Price& price = found == prices.end() ? *prices.Add() : *found;
  price.set_key(key);
  price.set_new_won(price.new_won() + won);
  price.set_new_whole(price.new_whole() + whole);
  price.set_new_lists(price.new_lists() + lists);
}

void Prices::Tick(absl::FunctionRef<double(uint64_t)> target_of) {
  auto& prices = *saved_.mutable_prices();
  prices.erase(std::remove_if(prices.begin(), prices.end(),
                              [&](const auto& price) { return target_of(price.key()) == 0; }),
               prices.end());
  for (stored::Prices::Price& price : prices) {
    if (!(price.new_whole() > 0)) continue;
    const double target = target_of(price.key());
    const double step = std::min(price.new_lists() / kListsInStep, 1.0) *
                        (target - price.new_won() / price.new_whole());
    price.set_price(price.key() == kClickFloor
                        ? std::clamp(price.price() - FloorGain(price, target) * step, 0.0, 1.0)
                        : std::clamp(price.price() + kShareGain * step / (target * (1 - target)),
                                     0.0, kMostLift));
    const double kept = std::exp(-price.new_lists() / kListsRemembered);
    price.set_won(kept * price.won() + price.new_won());
    price.set_whole(kept * price.whole() + price.new_whole());
    price.clear_new_won();
    price.clear_new_whole();
    price.clear_new_lists();
  }
}

const stored::Prices::Price& Prices::Of(uint64_t key) const {
  for (const stored::Prices::Price& price : saved_.prices()) {
    if (price.key() == key) return price;
  }
  return stored::Prices::Price::default_instance();
}

double Prices::PriceOf(uint64_t key) const { return Of(key).price(); }

void Prices::Describe(uint64_t key, v1::ConstraintStatus& status) const {
  const stored::Prices::Price& price = Of(key);
  if (!(price.whole() > 0)) return;
  status.set_achieved(price.won() / price.whole());
  status.set_is_infeasible(status.achieved() < status.target() &&
                           price.price() == (key == kClickFloor ? 0 : kMostLift));
}

}  // namespace lede
