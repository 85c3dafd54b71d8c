#include "learn/trails.h"

#include "base/as_span.h"
#include "catalog/leanings.h"

namespace lede {

void Trails::Lay(stored::Event& event, uint64_t group) {
  const bool is_read = event.type() == kClick || event.type() == kRead;
  if (state_.needs() == 0 || event.no_learning() || (!is_read && event.type() != kComment)) return;
  if (std::exchange(group_, group) != group) pasts_.clear();
  stored::Trail& trail = *event.mutable_trail();
  const ReaderId reader{event.user_id(), event.session_id()};
  if (reader.is_nobody()) return;

  Past& past = PastOf(reader);
  const size_t in_session = is_read ? past.activity.SessionReads(event.time()) : 0;
  if (!(is_read ? past.activity.NoteRead(event.item(), event.time())
                : Remember(event.item(), past.commented))) {
    return event.clear_trail();
  }
  if ((state_.needs() &
       (is_read ? kNeedsCovisits | kNeedsNeighbours | kNeedsClusters : kNeedsComments)) == 0)
    return;
  const auto earlier = (is_read ? past.activity.read() : AsSpan(past.commented)).subspan(1);
  for (size_t i = 0; i < earlier.size(); ++i) {
    const ItemNumber item = state_.library().NumberOf(earlier[i]);
    if (item == kNoItem) continue;
    trail.add_items(item);
    if (i < in_session) trail.set_in_session(trail.items_size());
  }
}

Trails::Past& Trails::PastOf(ReaderId reader) {
  const bool is_user = !reader.user_id.empty();
  const auto [entry, is_new] =
      pasts_.try_emplace({is_user, std::string(is_user ? reader.user_id : reader.session_id)});
  if (!is_new) return entry->second;
  state_.readers().GetActivity(reader, entry->second.activity);
  state_.readers().GetProfile(reader, profile_);
  entry->second.commented = profile_.leanings().commented();
  return entry->second;
}

}  // namespace lede
