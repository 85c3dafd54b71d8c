#include "eval/live_items.h"

#include <algorithm>

#include "eval/predictor.h"

namespace lede {

LiveItems::LiveItems(const Holdout& holdout)
    : holdout_(holdout), states_(holdout.data().items.size()) {
  for (uint32_t item = 0; item < states_.size(); ++item) {
    if (holdout.BirthOf(item) >= holdout.DeathOf(item)) continue;
    changes_.emplace_back(holdout.BirthOf(item), item);
    changes_.emplace_back(holdout.DeathOf(item), item);
  }
  std::ranges::sort(changes_, std::greater());
}

void LiveItems::Advance(Micros time, uint32_t known) {
  for (; !changes_.empty() && changes_.back().first <= time; changes_.pop_back()) {
    const uint32_t item = changes_.back().second;
    State& state = states_[item];
    state.is_live = !state.is_live;
    const auto change = state.is_live ? &LiveItems::Insert : &LiveItems::Remove;
    (this->*change)(item, all_, &State::place_in_all);
    (this->*change)(item, strata_[state.stratum], &State::place_in_stratum);
  }
  for (; known_ < known; ++known_) {
    if (!holdout_.IsFirstTake(known_)) continue;
    const uint32_t item = holdout_.rows()[known_].item;
    State& state = states_[item];
    const uint8_t stratum = PopularityStratum(Responses::kClicks, 0, 1 + ++state.takers);
    if (state.is_live && stratum != state.stratum) {
      Remove(item, strata_[state.stratum], &State::place_in_stratum);
      Insert(item, strata_[stratum], &State::place_in_stratum);
    }
    state.stratum = stratum;
  }
}

void LiveItems::Insert(uint32_t item, std::vector<uint32_t>& list, uint32_t State::*place) {
  states_[item].*place = list.size();
  list.push_back(item);
}

void LiveItems::Remove(uint32_t item, std::vector<uint32_t>& list, uint32_t State::*place) {
  states_[list.back()].*place = states_[item].*place;
  list[states_[item].*place] = list.back();
  list.pop_back();
}

}  // namespace lede
