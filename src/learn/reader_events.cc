#include "learn/reader_events.h"

#include "catalog/leanings.h"

namespace lede {
namespace {

// Against a first read.
constexpr float kWeightOfDeed = 2;

// Lists a like, a dislike or a comment. Returns how far it should move the reader's profile.
float NoteDeed(const stored::Event& event, stored::Leanings& leanings) {
  if (event.type() == kShare) return kWeightOfDeed;
  if (event.type() == kComment)
    return Remember(event.item(), *leanings.mutable_commented()) ? kWeightOfDeed : 0;
  const bool is_like = event.type() == kLike;
  Forget(event.item(), is_like ? *leanings.mutable_disliked() : *leanings.mutable_liked());
  if (!Remember(event.item(), is_like ? *leanings.mutable_liked() : *leanings.mutable_disliked()))
    return 0;
  return is_like ? kWeightOfDeed : -kWeightOfDeed;
}

}  // namespace

void LearnOfReader(const stored::Event& event, bool is_prompted, const Module* module,
                   const ItemTable& items, Micros now, ReaderTable& readers, Librarian& librarian) {
  const absl::string_view type = event.type();
  const bool is_read = type == kClick || type == kRead;
  if (event.no_learning() ||
      !(is_read || type == kLike || type == kDislike || type == kComment || type == kShare))
    return;
  const Item* item = items.Find(event.item());
  if (item && event.has_trail()) {
    if (is_read) {
      librarian.AddRead(*item, event.trail(), event.time(), is_prompted);
    } else {
      librarian.AddComment(*item, event.trail(), event.time());
    }
  }
  const auto learn = [&](Activity& activity, stored::Reader& profile) {
    // A click is often reported as a read too.
    const bool is_new = is_read && activity.NoteRead(event.item(), event.time());
    if (item && (type == kClick || is_new)) activity.NoteClick(ThemeOf(item->fields()));
    const float weight =
        is_read ? static_cast<float>(is_new) : NoteDeed(event, *profile.mutable_leanings());
    const bool leans = item && weight != 0 && librarian.needs() != 0;
    if (leans) librarian.Lean(*item, weight, event.time(), *profile.mutable_leanings());
    const bool shifts =
        event.is_target() && module && module->settings().uses_factors &&
        module->model().ShiftFactors(event.item(), activity, *profile.mutable_shift());
    return !is_read || leans || shifts;
  };
  readers.ChangeReader({event.user_id(), event.session_id()}, now, learn);
}

}  // namespace lede
