#include "rank/list_plan.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "retrieve/near_copies.h"

namespace lede {
namespace {

// Diversity chooses among this many times the slots, but no more than so many beyond them.
constexpr size_t kRivalsPerSlot = 3;
constexpr size_t kMostExtraRivals = 50;
constexpr size_t kLikenessLevels = 16;
// How far down the order to look for items that fit.
constexpr size_t kPlacesPerSlot = 6;

struct Pick {
  uint32_t candidate;
  Traits traits;
  // Null unless near-copies are suppressed.
  const Library::Entry* entry;
  // It must not give way to what is owed.
  bool is_kept = false;
};

int LikenessOf(const Traits& a, const Traits& b) {
  const auto share = [](uint32_t x, uint32_t y) { return static_cast<int>(x != 0 && x == y); };
  return 2 * share(a.topic, b.topic) + share(a.section, b.section) + share(a.source, b.source);
}

}  // namespace

// One list in the making. Its picks are the pins, then the rest in order.
class ListPlan::Draft {
 public:
  Draft(const ListPlan& plan, Order& order, size_t count)
      : plan_(plan), config_(*plan.scene_.config), order_(order), count_(count) {
    picks_.clear();
    pin_slots_.clear();
    is_taken_.resize(std::max(is_taken_.size(), order.size()));
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() {
    for (const Pick& pick : picks_) is_taken_[pick.candidate] = false;
  }

  void PlacePins() {
    for (const Pin& pin : plan_.pins_) {
      const std::span members = MembersOf(pin.set);
      if (pin.slot >= count_ || members.empty() || std::ranges::count(pin_slots_, pin.slot) > 0)
        continue;
      const uint32_t best = pin.is_of_item ? members[0] : BestOf(members);
      if (best == kNoRow || is_taken_[best]) continue;
      Take(PickOf(best));
      pin_slots_.push_back(pin.slot);
    }
  }

  // Takes those that are buried, or those that are not, until the list is full.
  void Fill(bool buried) {
    const auto is_open = [&](uint32_t candidate) {
      return !is_taken_[candidate] && IsBuried(candidate) == buried;
    };
    const auto offer = [&](uint32_t candidate) {
      if (const Pick pick = PickOf(candidate); !is_full() && Fits(pick)) Take(pick);
    };
    order_.Expect(count_ + count_ / 2);
    const size_t reach = std::min(order_.size(), kPlacesPerSlot * (count_ + 1));
    for (size_t place = 0; place < reach && !is_full(); ++place) {
      if (is_open(order_[place])) offer(order_[place]);
    }
    if (is_full() || reach == order_.size()) return;
    // Few fit, so it is quicker to find those than to sort all.
    thread_local std::vector<uint32_t> fitting;
    fitting.clear();
    plan_.scene_.eligible->Visit([&](uint32_t candidate, uint32_t row) {
      if (is_open(candidate) && Fits(PickOf(candidate, row))) fitting.push_back(candidate);
    });
    std::ranges::sort(fitting, [&](uint32_t a, uint32_t b) { return order_.IsBefore(a, b); });
    for (size_t i = 0; i < fitting.size() && !is_full(); ++i) offer(fitting[i]);
  }

  // After Ziegler and others: each slot goes to the least blend of an item's rank by score and its
  // rank by unlikeness to those taken. Ranks mean the same under any policy.
  void Diversify() {
    const size_t wanted = std::min(kRivalsPerSlot * count_, count_ + kMostExtraRivals);
    order_.Expect(wanted + wanted / 4);
    rivals_.clear();
    for (size_t place = 0; place < order_.size() && rivals_.size() < wanted; ++place) {
      const uint32_t candidate = order_[place];
      if (!is_taken_[candidate] && !IsBuried(candidate)) rivals_.emplace_back(PickOf(candidate), 0);
    }
    const auto diversity = static_cast<float>(config_.diversity());
    for (size_t compared = 0; !is_full() && !rivals_.empty();) {
      std::array<int, kLikenessLevels + 1> less_alike = {};
      for (auto& [rival, likeness] : rivals_) {
        for (const Pick& taken : std::span(picks_).subspan(compared))
          likeness += LikenessOf(rival.traits, taken.traits);
      }
      compared = picks_.size();
      const int least = std::ranges::min(rivals_, {}, &Rival::second).second;
      const auto level_of = [&](const Rival& rival) {
        return std::min<size_t>(rival.second - least, kLikenessLevels - 1);
      };
      for (const Rival& rival : rivals_) ++less_alike[level_of(rival) + 1];
      std::partial_sum(less_alike.begin(), less_alike.end(), less_alike.begin());
      size_t best = 0;
      float lowest = INFINITY;
      for (size_t rank = 0; rank < rivals_.size(); ++rank) {
        const float by_score = (1 - diversity) * static_cast<float>(rank);
        if (by_score >= lowest) break;
        const float blend =
            by_score + diversity * static_cast<float>(less_alike[level_of(rivals_[rank])]);
        if (blend < lowest) lowest = blend, best = rank;
      }
      if (Fits(rivals_[best].first)) Take(rivals_[best].first);
      rivals_.erase(rivals_.begin() + static_cast<ptrdiff_t>(best));
    }
  }

  // Makes sure that the list has one of the members, which are sorted, if it can.
  void Include(std::span<const uint32_t> members) {
    for (Pick& pick : picks_) {
      if (!std::ranges::binary_search(members, pick.candidate)) continue;
      pick.is_kept = true;
      return;
    }
    if (members.empty()) return;
    // It is fitted among those that must stay, and then the others come back if they still fit.
    thread_local std::vector<Pick> before;
    before = picks_;
    const auto first = static_cast<ptrdiff_t>(pin_slots_.size());
    picks_.erase(std::remove_if(picks_.begin() + first, picks_.end(),
                                [](const Pick& pick) { return !pick.is_kept; }),
                 picks_.end());
    const uint32_t best = is_full() ? kNoRow : BestOf(members);
    if (best == kNoRow) return picks_.swap(before);
    Take(PickOf(best));
    picks_.back().is_kept = true;
    for (size_t place = pin_slots_.size(), next = place; place < before.size(); ++place) {
      const Pick& pick = before[place];
      const bool stays = pick.is_kept || (!is_full() && Fits(pick));
      if (stays && !pick.is_kept)
        picks_.insert(picks_.begin() + static_cast<ptrdiff_t>(next), pick);
      is_taken_[pick.candidate] = stays;
      next += stays;
    }
    if (!is_full()) Fill(/*buried=*/false);
  }

  // Appends those that are not pinned, and that the slate does not have yet.
  void List(std::vector<uint32_t>& slate) const {
    for (size_t i = pin_slots_.size() + slate.size(); i < picks_.size(); ++i)
      slate.push_back(picks_[i].candidate);
  }

  // In a list that is too short for its slot, a pin comes last.
  void InsertPins(std::vector<uint32_t>& slate) const {
    thread_local std::vector<std::pair<size_t, uint32_t>> pins;
    pins.clear();
    for (size_t i = 0; i < pin_slots_.size(); ++i)
      pins.emplace_back(pin_slots_[i], picks_[i].candidate);
    std::ranges::sort(pins);
    for (const auto& [slot, candidate] : pins)
      slate.insert(slate.begin() + static_cast<ptrdiff_t>(std::min(slot, slate.size())), candidate);
  }

  std::span<const uint32_t> MembersOf(Set set) const {
    return std::span(plan_.members_).subspan(set.first, set.last - set.first);
  }

 private:
  using Rival = std::pair<Pick, int>;

  bool is_full() const { return picks_.size() >= count_; }
  bool IsBuried(uint32_t candidate) const {
    return !plan_.is_buried_.empty() && plan_.is_buried_[candidate];
  }

  Pick PickOf(uint32_t candidate) const {
    return PickOf(candidate, plan_.scene_.eligible->RowAt(candidate));
  }
  Pick PickOf(uint32_t candidate, uint32_t row) const {
    const Scene& scene = plan_.scene_;
    return {
        candidate, scene.roster->tiles[row / kTileRows]->traits[row % kTileRows],
        config_.suppress_near_copies() ? &scene.library->At(scene.roster->NumberAt(row)) : nullptr};
  }

  bool Fits(const Pick& pick) const {
    const auto is_at_cap = [&](int cap, uint32_t Traits::*trait) {
      return cap > 0 && pick.traits.*trait != 0 &&
             std::ranges::count_if(picks_, [&](const Pick& other) {
               return other.traits.*trait == pick.traits.*trait;
             }) >= cap;
    };
    if (is_at_cap(config_.max_per_topic(), &Traits::topic) ||
        is_at_cap(config_.max_per_source(), &Traits::source)) {
      return false;
    }
    const auto is_copy = [&](const Library::Entry* other) {
      return AreNearCopies(*pick.entry, *other);
    };
    return !pick.entry || (std::ranges::none_of(picks_, is_copy, &Pick::entry) &&
                           std::ranges::none_of(plan_.on_page_, is_copy));
  }

  // Of those that could be taken now, or kNoRow.
  uint32_t BestOf(std::span<const uint32_t> members) const {
    uint32_t best = kNoRow;
    for (const uint32_t candidate : members) {
      if ((best == kNoRow || order_.IsBefore(candidate, best)) && !is_taken_[candidate] &&
          !IsBuried(candidate) && Fits(PickOf(candidate))) {
        best = candidate;
      }
    }
    return best;
  }

  void Take(const Pick& pick) {
    picks_.push_back(pick);
    is_taken_[pick.candidate] = true;
  }

  const ListPlan& plan_;
  const v1::ListConfig& config_;
  Order& order_;
  const size_t count_;

  // Each thread makes one draft at a time, and keeps the memory.
  struct Room {
    std::vector<Pick> picks;
    std::vector<size_t> pin_slots;
    std::vector<Rival> rivals;
    std::vector<bool> is_taken;
  };
  static Room& room() {
    thread_local Room own;
    return own;
  }
  std::vector<Pick>& picks_ = room().picks;
  std::vector<size_t>& pin_slots_ = room().pin_slots;
  std::vector<Rival>& rivals_ = room().rivals;
  std::vector<bool>& is_taken_ = room().is_taken;
};

void ListPlan::Reset(const Scene& scene, std::span<const LiveSteer* const> steers,
                     std::span<const ItemKey> on_page, bool is_first_page, Micros now) {
  scene_ = scene;
  members_.clear();
  pins_.clear();
  owed_.clear();
  is_buried_.clear();
  on_page_.clear();
  usual_themes_.reset();
  for (const LiveSteer* live : steers) {
    const Steer& steer = *live->steer;
    if (steer.Is(v1::Rule::PIN) && is_first_page) {
      const Pin pin{static_cast<size_t>(steer.rule.slot() - 1), AddSet(steer), steer.tag == 0};
      pins_.insert(pin.is_of_item ? pins_.begin() : pins_.end(), pin);
    } else if (steer.Is(v1::Rule::BURY)) {
      is_buried_.resize(scene.eligible->size());
      VisitCovered(steer, *scene.eligible,
                   [&](uint32_t candidate) { is_buried_[candidate] = true; });
    } else if (live->IsOwedAt(now)) {
      owed_.push_back(AddSet(steer));
    }
  }
  const v1::ListConfig& config = *scene.config;
  for (const ItemKey item : on_page.first(config.suppress_near_copies() ? on_page.size() : 0)) {
    if (const ItemNumber number = scene.library->NumberOf(item); number != kNoItem)
      on_page_.push_back(&scene.library->At(number));
  }
  is_idle_ = pins_.empty() && owed_.empty() && is_buried_.empty() && config.max_per_topic() == 0 &&
             config.max_per_source() == 0 && config.diversity() == 0 &&
             !config.suppress_near_copies() && config.serendipity() == 0;
}

ListPlan::Set ListPlan::AddSet(const Steer& steer) {
  const size_t first = members_.size();
  VisitCovered(steer, *scene_.eligible, [&](uint32_t candidate) { members_.push_back(candidate); });
  return {first, members_.size()};
}

bool ListPlan::IsSerendipitous(uint32_t candidate) const {
  const uint32_t row = scene_.eligible->RowAt(candidate);
  return usual_themes_.any() &&
         !usual_themes_[scene_.roster->tiles[row / kTileRows]->themes.rows[row % kTileRows]];
}

void ListPlan::Compose(const SlateTask& task, Order& order, Random* random,
                       std::vector<uint32_t>& slate) const {
  const v1::ListConfig& config = *scene_.config;
  const bool is_scored = !order.scores().empty();
  Draft draft(*this, order, task.count);
  draft.PlacePins();
  if (is_scored && config.diversity() > 0) draft.Diversify();
  draft.Fill(/*buried=*/false);
  for (const Set owed : owed_) draft.Include(draft.MembersOf(owed));
  if (random && is_scored && usual_themes_.any() && random->Uniform() < config.serendipity()) {
    thread_local std::vector<uint32_t> unusual;
    unusual.clear();
    scene_.eligible->Visit([&](uint32_t candidate, uint32_t row) {
      if (!usual_themes_[scene_.roster->tiles[row / kTileRows]->themes.rows[row % kTileRows]])
        unusual.push_back(candidate);
    });
    draft.Include(unusual);
  }
  slate.clear();
  draft.List(slate);
  if (random && is_scored && config.diversity() == 0)
    task.policy.Arrange(task.candidates, order.scores(), slate);
  if (!is_buried_.empty()) draft.Fill(/*buried=*/true);
  draft.List(slate);
  draft.InsertPins(slate);
}

}  // namespace lede
