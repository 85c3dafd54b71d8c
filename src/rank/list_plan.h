#pragma once

#include <bitset>
#include <vector>

#include "policy/slate.h"
#include "rank/steering.h"
#include "retrieve/eligible.h"
#include "retrieve/library.h"

namespace lede {

// What one request's list must keep to: its pins, burials and guarantees, and the module's
// ListConfig. Reusable, and can be copied along with what it points to.
//
// Pins are placed first, and a pin of one item holds whatever the caps say. The other slots go down
// the scores, passing over what would break a cap or repeat a story. Then what is owed a place
// takes that of the last item.
class ListPlan final : public SlateTask::Composer {
 public:
  struct Scene {
    const v1::ListConfig* config = nullptr;
    const Roster* roster = nullptr;
    const Library* library = nullptr;
    const Eligible* eligible = nullptr;
  };

  // `steers` are those in force for the visit. `on_page` are shown in its other modules.
  void Reset(const Scene& scene, std::span<const LiveSteer* const> steers,
             std::span<const ItemKey> on_page, bool is_first_page, Micros now);
  // Serendipity looks outside these, if there are any.
  void SetUsualThemes(const std::bitset<256>& themes) { usual_themes_ = themes; }
  void Rebind(const Eligible& eligible) { scene_.eligible = &eligible; }

  // Whether a list would be the highest scores anyway.
  bool is_idle() const { return is_idle_; }
  bool IsSerendipitous(uint32_t candidate) const;

  void Compose(const SlateTask& task, std::span<const float> scores, bool is_uniform,
               Random* random, std::vector<uint32_t>& slate) const override;

 private:
  class Draft;

  // A run of `members_`.
  struct Set {
    size_t first;
    size_t last;
  };
  struct Pin {
    size_t slot;
    Set set;
    bool is_of_item;
  };

  Set AddSet(const Steer& steer);

  Scene scene_;
  bool is_idle_ = true;
  std::vector<uint32_t> members_;
  // Those of items first.
  std::vector<Pin> pins_;
  std::vector<Set> owed_;
  // Sorted.
  std::vector<uint32_t> buried_;
  std::vector<const Library::Entry*> on_page_;
  std::bitset<256> usual_themes_;
};

// Calls visit(candidate) for those that it covers.
void VisitCovered(const Steer& steer, const Eligible& eligible, const auto& visit) {
  if (steer.tag != 0) {
    eligible.Visit([&](const RosterTile& tile) { return steer.RowsIn(tile); },
                   [&](uint32_t candidate, uint32_t /*row*/) { visit(candidate); });
  } else if (const uint32_t candidate = eligible.CandidateOf(steer.item); candidate != kNoRow) {
    visit(candidate);
  }
}

}  // namespace lede
