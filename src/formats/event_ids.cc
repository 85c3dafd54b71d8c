#include "formats/event_ids.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "base/hash.h"
#include "base/micros.h"

namespace lede {
namespace {

// Field by field, since a message's bytes may differ between runs and releases.
uint64_t HashContent(const v1::Event& event, uint64_t hash) {
  hash = StableHash(absl::StrCat(ToMicros(event.time()), " ", event.slot(), " ", event.value(), " ",
                                 event.no_learning()),
                    hash);
  for (const std::string* text : {&event.type(), &event.item_id(), &event.module(),
                                  &event.user_id(), &event.session_id(), &event.page_view_id()}) {
    hash = StableHash(*text, hash);
  }
  uint64_t attributes = 0;  // A sum, since a map has no order.
  for (const auto& [name, value] : event.attributes()) {
    attributes += StableHash(value, StableHash(name));
  }
  return hash + attributes;
}

std::string IdOf(uint64_t hash) { return absl::StrCat("import-", absl::Hex(hash)); }

}  // namespace

void EventIds::Assign(v1::Event& event) {
  if (!event.decision_id().empty() || !event.event_id().empty()) return;
  if (!event.has_time()) {
    untimed_hash_ = HashContent(event, untimed_hash_);
    event.set_event_id(IdOf(untimed_hash_));
  } else if (event.user_id().empty() && event.session_id().empty() &&
             event.page_view_id().empty()) {
    const uint64_t hash = HashContent(event, 0);
    const uint32_t count = ++anonymous_counts_[hash];
    if (count > 1) event.set_event_id(absl::StrCat(IdOf(hash), "-", count));
  }
}

}  // namespace lede
