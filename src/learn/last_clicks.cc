#include "learn/last_clicks.h"

#include "learn/settings.h"

namespace lede {
namespace {

// An outcome may be reported after its reader has clicked on.
constexpr int kClicksKept = 4;

bool IsClickOnList(const stored::Events& events, const stored::Event& event) {
  return event.type() == kClick && !event.no_learning() && events.decision() != 0;
}

// Puts the click in its place in the chain, which is latest first.
void Add(const stored::Events& events, const stored::Event& event, stored::LastClick& chain) {
  stored::LastClick click;
  click.set_module(events.module());
  click.set_branch(events.branch());
  click.set_decision(events.decision());
  if (events.has_assignment()) *click.mutable_assignment() = events.assignment();
  click.set_item(event.item());
  click.set_slot(event.slot());
  click.set_time(event.time());
  stored::LastClick* place = &chain;
  while (!place->module().empty() && place->time() > event.time()) place = place->mutable_earlier();
  if (!place->module().empty()) click.mutable_earlier()->Swap(place);
  place->Swap(&click);
  place = &chain;
  for (int kept = 1; kept < kClicksKept && place->has_earlier(); ++kept)
    place = place->mutable_earlier();
  place->clear_earlier();
}

}  // namespace

void NoteLastClick(const stored::Events& events, const stored::Event& event, Micros now,
                   ReaderTable& readers) {
  if (!IsClickOnList(events, event)) return;
  readers.ChangeReader({event.user_id(), event.session_id()}, now,
                       [&](Activity& /*activity*/, stored::Reader& profile) {
                         Add(events, event, *profile.mutable_last_click());
                         return true;
                       });
}

void LastClicks::Enter(uint64_t group) {
  if (std::exchange(group_, group) != group) in_group_.clear();
}

void LastClicks::Note(const stored::Events& events, const stored::Event& event, uint64_t group) {
  Enter(group);
  if (!IsClickOnList(events, event)) return;
  Add(events, event,
      in_group_[{event.user_id(), event.user_id().empty() ? event.session_id() : ""}]);
}

stored::LastClick LastClicks::Of(ReaderId reader, Micros time, uint64_t group) {
  Enter(group);
  stored::LastClick last;
  stored::Reader profile;
  for (const ReaderId id :
       {ReaderId{.user_id = reader.user_id}, {.session_id = reader.session_id}}) {
    if (id.is_nobody()) continue;
    readers_.GetProfile(id, profile);
    const stored::LastClick& pending =
        in_group_[{std::string(id.user_id), std::string(id.session_id)}];
    for (const stored::LastClick* click : {&profile.last_click(), &pending}) {
      while (!click->module().empty() && click->time() > time) click = &click->earlier();
      if (!click->module().empty() && click->time() >= last.time()) last = *click;
    }
  }
  return last;
}

}  // namespace lede
