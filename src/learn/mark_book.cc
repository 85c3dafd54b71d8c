#include "learn/mark_book.h"

#include <algorithm>

#include "base/big_endian.h"
#include "base/status.h"

namespace lede {
namespace {

// Identities are filed under the period that they arrive in, so that old ones are dropped whole.
std::string PeriodOf(Micros time) { return ToBigEndian((time + kForever) / MarkBook::kHorizon); }

int PlaceOf(const stored::Marks& marks, uint64_t code) {
  const auto& codes = marks.counted();
  return static_cast<int>(std::find(codes.begin(), codes.end(), code) - codes.begin());
}

}  // namespace

std::optional<double> MarkBook::Entry::Find(uint64_t code) const {
  const int place = PlaceOf(marks_, code);
  if (place == marks_.counted_size()) return std::nullopt;
  return place < marks_.values_size() ? marks_.values(place) : 0;
}

void MarkBook::Entry::Set(uint64_t code, double value) {
  const int place = PlaceOf(marks_, code);
  if (place == marks_.counted_size()) marks_.add_counted(code);
  if (value != 0) {
    marks_.mutable_values()->Resize(marks_.counted_size(), 0);
    marks_.set_values(place, value);
  }
  changed_ = true;
}

bool MarkBook::Entry::NotePageView(uint64_t page_view) {
  if (marks_.page_view() == 0) {
    marks_.set_page_view(page_view);
    changed_ = true;
  }
  return marks_.page_view() == page_view;
}

absl::StatusOr<MarkBook::Entry*> MarkBook::OfDecision(std::string key) {
  return Open(Store::Table::kJoined, std::move(key), {});
}

absl::StatusOr<MarkBook::Entry*> MarkBook::OfIdentity(absl::string_view identity, Micros now) {
  return Open(Store::Table::kSeen, absl::StrCat(PeriodOf(now), identity),
              absl::StrCat(PeriodOf(now - kHorizon), identity));
}

absl::StatusOr<MarkBook::Entry*> MarkBook::Open(Store::Table table, std::string key,
                                                absl::string_view older_key) {
  std::pair place(table, std::move(key));
  if (const auto open = open_.find(place); open != open_.end()) return &open->second;
  LEDE_ASSIGN_OR_RETURN(bool found, store_.Get(table, place.second, bytes_));
  if (!found && !older_key.empty()) {
    const auto open = open_.find(std::pair(table, std::string(older_key)));
    if (open != open_.end()) return &open->second;
    LEDE_ASSIGN_OR_RETURN(found, store_.Get(table, older_key, bytes_));
  }
  Entry entry;
  if (found && !entry.marks_.ParseFromString(bytes_)) {
    return absl::DataLossError("a stored mark is damaged");
  }
  return &open_.emplace(std::move(place), std::move(entry)).first->second;
}

void MarkBook::Stage(Store::Batch& batch) {
  for (const auto& [place, entry] : open_) {
    if (entry.changed_) batch.Put(place.first, place.second, entry.marks_.SerializeAsString());
  }
  open_.clear();
}

absl::Status MarkBook::FreeSpace(Micros now) {
  return store_.DiscardBefore(Store::Table::kSeen, PeriodOf(now - kHorizon));
}

}  // namespace lede
