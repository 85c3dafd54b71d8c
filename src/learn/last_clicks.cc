#include "learn/last_clicks.h"

#include "learn/settings.h"

namespace lede {
namespace {

bool IsClickOnList(const stored::Events& events, const stored::Event& event) {
  return event.type() == kClick && !event.no_learning() && events.decision() != 0;
}

// Returns whether the click is the later.
bool Update(const stored::Events& events, const stored::Event& event, stored::LastClick& last) {
  if (event.time() < last.time()) return false;
  last.Clear();
  last.set_module(events.module());
  last.set_branch(events.branch());
  last.set_decision(events.decision());
  if (events.has_assignment()) *last.mutable_assignment() = events.assignment();
  last.set_item(event.item());
  last.set_slot(event.slot());
  last.set_time(event.time());
  return true;
}

}  // namespace

void NoteLastClick(const stored::Events& events, const stored::Event& event, Micros now,
                   ReaderTable& readers) {
  if (!IsClickOnList(events, event)) return;
  readers.ChangeReader({event.user_id(), event.session_id()}, now,
                       [&](Activity& /*activity*/, stored::Reader& profile) {
                         return Update(events, event, *profile.mutable_last_click());
                       });
}

void LastClicks::Enter(uint64_t group) {
  if (std::exchange(group_, group) != group) in_group_.clear();
}

void LastClicks::Note(const stored::Events& events, const stored::Event& event, uint64_t group) {
  Enter(group);
  if (!IsClickOnList(events, event)) return;
  Update(events, event,
         in_group_[{event.user_id(), event.user_id().empty() ? event.session_id() : ""}]);
}

stored::LastClick LastClicks::Of(ReaderId reader, uint64_t group) {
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
      if (!click->module().empty() && click->time() >= last.time()) last = *click;
    }
  }
  return last;
}

}  // namespace lede
