#include "rank/list_plan.h"

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>

#include "kernels/top.h"
#include "retrieve/near_copies.h"

namespace lede {
namespace {

// Diversity chooses among this many items more than there are slots.
constexpr size_t kExtraRivals = 14;
constexpr size_t kLikenessLevels = 16;
constexpr float kOut = std::numeric_limits<float>::lowest();

struct Pick {
  uint32_t candidate;
  Traits traits;
  // Null unless near-copies are suppressed.
  const Library::Entry* entry;
  // It must not give way to what is owed.
  bool is_kept = false;
};

int LikenessOf(const Traits& a, const Traits& b) {
  const auto share = [](Tag x, Tag y) { return static_cast<int>(x != 0 && x == y); };
  return 2 * share(a.topic, b.topic) + share(a.section, b.section) + share(a.source, b.source);
}

}  // namespace

// One list in the making. Its picks are the pins, then the rest in order.
class ListPlan::Draft {
 public:
  Draft(const ListPlan& plan, std::span<const float> scores, size_t count)
      : plan_(plan), config_(*plan.scene_.config), scores_(scores), count_(count) {
    picks_.clear();
    pin_slots_.clear();
  }

  bool is_full() const { return picks_.size() >= count_; }

  void PlacePins() {
    for (const Pin& pin : plan_.pins_) {
      const std::span members = MembersOf(pin.set);
      if (pin.slot >= count_ || members.empty() || std::ranges::count(pin_slots_, pin.slot) > 0)
        continue;
      const uint32_t best = pin.is_of_item ? members[0] : BestOf(members);
      if (best == kNoRow || IsTaken(best)) continue;
      picks_.push_back(PickOf(best));
      pin_slots_.push_back(pin.slot);
    }
  }

  // Puts in the running those that are buried, or those that are not, as far as the caps allow.
  void Open(bool buried) {
    if (buried) {
      running_.assign(scores_.size(), kOut);
    } else {
      running_.assign(scores_.begin(), scores_.end());
    }
    for (const uint32_t candidate : plan_.buried_)
      running_[candidate] = buried ? scores_[candidate] : kOut;
    for (const Pick& pick : picks_) Strike(pick);
  }

  // Goes down those in the running until the list is full.
  void Fill() {
    for (size_t spare = 2; !is_full() && SelectRunning(count_ - picks_.size() + spare);
         spare *= 2) {
      for (size_t i = 0; i < top_.size() && !is_full(); ++i) {
        if (running_[top_[i]] != kOut) Offer(PickOf(top_[i]));
      }
    }
  }

  // After Ziegler and others: each slot goes to the least blend of an item's rank by score and its
  // rank by unlikeness to those taken. Ranks mean the same under any policy.
  void Diversify() {
    const size_t wanted = count_ + kExtraRivals;
    rivals_.clear();
    bool has_more = true;
    // A flood of near-copies is left to Fill, which is quicker.
    for (size_t offers = 0; offers < 4 * wanted && !is_full(); ++offers) {
      std::erase_if(rivals_,
                    [&](const Rival& rival) { return running_[rival.pick.candidate] == kOut; });
      if (has_more && rivals_.size() <= count_ - picks_.size()) {
        SelectRunning(wanted);
        has_more = top_.size() == wanted;
        rivals_.clear();
        for (const uint32_t candidate : top_) rivals_.push_back({PickOf(candidate)});
      }
      if (rivals_.empty()) return;
      Offer(rivals_[MostFitting()].pick);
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
    picks_.push_back(PickOf(best));
    picks_.back().is_kept = true;
    for (size_t place = pin_slots_.size(), next = place; place < before.size(); ++place) {
      const Pick& pick = before[place];
      const bool stays = pick.is_kept || (!is_full() && Fits(pick));
      if (stays && !pick.is_kept)
        picks_.insert(picks_.begin() + static_cast<ptrdiff_t>(next), pick);
      next += stays;
    }
    if (is_full()) return;
    Open(/*buried=*/false);
    Fill();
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
  struct Rival {
    Pick pick;
    int likeness = 0;
    // With how many of the picks.
    uint32_t compared = 0;
  };

  bool IsTaken(uint32_t candidate) const {
    return std::ranges::count(picks_, candidate, &Pick::candidate) > 0;
  }

  // Returns whether there are any.
  bool SelectRunning(size_t count) {
    SelectTop(running_, count, top_);
    while (!top_.empty() && running_[top_.back()] == kOut) top_.pop_back();
    return !top_.empty();
  }

  void Offer(const Pick& pick) {
    running_[pick.candidate] = kOut;
    if (IsCopy(pick)) return;
    picks_.push_back(pick);
    if (!is_full()) Strike(pick);
  }

  // Takes a pick out of the running, with all that share a cap which is now reached.
  void Strike(const Pick& pick) {
    running_[pick.candidate] = kOut;
    const Scene& scene = plan_.scene_;
    for (const auto& [cap, trait] : Caps()) {
      if (!IsAtCap(pick, cap, trait)) continue;
      const Tag tag = pick.traits.*trait;
      scene.eligible->Visit([tag](const RosterTile& tile) { return tile.RowsWith(tag); },
                            [&, trait = trait](uint32_t candidate, uint32_t row) {
                              if (TraitsAt(row).*trait == tag) running_[candidate] = kOut;
                            });
    }
  }

  size_t MostFitting() {
    int least = std::numeric_limits<int>::max();
    for (Rival& rival : rivals_) {
      while (rival.compared < picks_.size())
        rival.likeness += LikenessOf(rival.pick.traits, picks_[rival.compared++].traits);
      least = std::min(least, rival.likeness);
    }
    const auto level_of = [&](const Rival& rival) {
      return std::min<size_t>(rival.likeness - least, kLikenessLevels - 1);
    };
    if (level_of(rivals_[0]) == 0) return 0;
    std::array<int, kLikenessLevels + 1> less_alike = {};
    for (const Rival& rival : rivals_) ++less_alike[level_of(rival) + 1];
    std::partial_sum(less_alike.begin(), less_alike.end(), less_alike.begin());
    const auto diversity = static_cast<float>(config_.diversity());
    size_t best = 0;
    float lowest = std::numeric_limits<float>::max();
    for (size_t rank = 0; rank < rivals_.size(); ++rank) {
      const float by_score = (1 - diversity) * static_cast<float>(rank);
      if (by_score >= lowest) break;
      const float blend =
          by_score + diversity * static_cast<float>(less_alike[level_of(rivals_[rank])]);
      if (blend < lowest) lowest = blend, best = rank;
    }
    return best;
  }

  const Traits& TraitsAt(uint32_t row) const {
    return plan_.scene_.roster->tiles[row / kTileRows]->traits[row % kTileRows];
  }

  Pick PickOf(uint32_t candidate) const {
    const Scene& scene = plan_.scene_;
    const uint32_t row = scene.eligible->RowAt(candidate);
    return {
        candidate, TraitsAt(row),
        config_.suppress_near_copies() ? &scene.library->At(scene.roster->NumberAt(row)) : nullptr};
  }

  std::array<std::pair<int, Tag Traits::*>, 2> Caps() const {
    return {
        {{config_.max_per_topic(), &Traits::topic}, {config_.max_per_source(), &Traits::source}}};
  }

  bool IsAtCap(const Pick& pick, int cap, Tag Traits::*trait) const {
    const auto is_alike = [&](const Pick& other) {
      return other.traits.*trait == pick.traits.*trait;
    };
    return cap > 0 && pick.traits.*trait != 0 && std::ranges::count_if(picks_, is_alike) >= cap;
  }

  bool IsCopy(const Pick& pick) const {
    const auto is_copy = [&](const Library::Entry* other) {
      return AreNearCopies(*pick.entry, *other);
    };
    return pick.entry && (std::ranges::any_of(picks_, is_copy, &Pick::entry) ||
                          std::ranges::any_of(plan_.on_page_, is_copy));
  }

  bool Fits(const Pick& pick) const {
    const auto is_reached = [&](const auto& cap) { return IsAtCap(pick, cap.first, cap.second); };
    return std::ranges::none_of(Caps(), is_reached) && !IsCopy(pick);
  }

  // Of those that could be taken now, or kNoRow.
  uint32_t BestOf(std::span<const uint32_t> members) const {
    uint32_t best = kNoRow;
    for (const uint32_t candidate : members) {
      if ((best == kNoRow || scores_[candidate] > scores_[best]) && !IsTaken(candidate) &&
          !std::ranges::binary_search(plan_.buried_, candidate) && Fits(PickOf(candidate))) {
        best = candidate;
      }
    }
    return best;
  }

  const ListPlan& plan_;
  const v1::ListConfig& config_;
  const std::span<const float> scores_;
  const size_t count_;

  // Each thread makes one draft at a time, and keeps the memory.
  struct Room {
    std::vector<Pick> picks;
    std::vector<size_t> pin_slots;
    std::vector<Rival> rivals;
    std::vector<float> running;
    std::vector<uint32_t> top;
  };
  static Room& room() {
    thread_local Room own;
    return own;
  }
  std::vector<Pick>& picks_ = room().picks;
  std::vector<size_t>& pin_slots_ = room().pin_slots;
  std::vector<Rival>& rivals_ = room().rivals;
  // The scores, or kOut for those that can no longer be taken.
  std::vector<float>& running_ = room().running;
  std::vector<uint32_t>& top_ = room().top;
};

void ListPlan::Reset(const Scene& scene, std::span<const LiveSteer* const> steers,
                     std::span<const ItemKey> on_page, bool is_first_page, Micros now) {
  scene_ = scene;
  members_.clear();
  pins_.clear();
  owed_.clear();
  buried_.clear();
  on_page_.clear();
  usual_themes_.reset();
  for (const LiveSteer* live : steers) {
    const Steer& steer = *live->steer;
    if (steer.Is(v1::Rule::PIN) && is_first_page) {
      const Pin pin{static_cast<size_t>(steer.rule.slot() - 1), AddSet(steer), steer.tag == 0};
      pins_.insert(pin.is_of_item ? pins_.begin() : pins_.end(), pin);
    } else if (steer.Is(v1::Rule::BURY)) {
      VisitCovered(steer, *scene.eligible,
                   [&](uint32_t candidate) { buried_.push_back(candidate); });
    } else if (live->IsOwedAt(now)) {
      owed_.push_back(AddSet(steer));
    }
  }
  if (!std::ranges::is_sorted(buried_)) std::ranges::sort(buried_);
  const v1::ListConfig& config = *scene.config;
  for (const ItemKey item : on_page.first(config.suppress_near_copies() ? on_page.size() : 0)) {
    if (const ItemNumber number = scene.library->NumberOf(item); number != kNoItem)
      on_page_.push_back(&scene.library->At(number));
  }
  is_idle_ = pins_.empty() && owed_.empty() && buried_.empty() && config.max_per_topic() == 0 &&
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

void ListPlan::Compose(const SlateTask& task, std::span<const float> scores, bool is_uniform,
                       Random* random, std::vector<uint32_t>& slate) const {
  const v1::ListConfig& config = *scene_.config;
  const bool is_scored = !is_uniform;
  Draft draft(*this, scores, task.count);
  draft.PlacePins();
  draft.Open(/*buried=*/false);
  if (is_scored && config.diversity() > 0) draft.Diversify();
  draft.Fill();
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
    task.policy.Arrange(task.candidates, scores, slate);
  if (!buried_.empty() && !draft.is_full()) {
    draft.Open(/*buried=*/true);
    draft.Fill();
  }
  draft.List(slate);
  draft.InsertPins(slate);
}

}  // namespace lede
