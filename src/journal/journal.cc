#include "journal/journal.h"

#include <algorithm>

#include "base/big_endian.h"
#include "base/status.h"

namespace lede {
namespace {

// Retention is kept to within one part in this many.
constexpr int kSegments = 64;

}  // namespace

Journal::Journal(Store& store, stored::JournalIndex index, uint64_t next_group)
    : store_(store), index_(std::move(index)), next_group_(std::max<uint64_t>(next_group, 1)) {
  for (const auto& segment : index_.segments()) indexed_bytes_ += segment.bytes();
}

absl::Status Journal::Replay(const PageVisitor& visit) {
  return store_.Scan(Store::Table::kJournal, ToBigEndian(PositionOf(next_group_)),
                     [&](absl::string_view key, absl::string_view page) {
                       const Position start = FromBigEndian(key);
                       next_group_ = GroupOf(start) + 1;
                       bytes_since_cut_ += static_cast<int64_t>(page.size());
                       return VisitPage(page, start, visit);
                     });
}

void Journal::Stage(const Group& group, Store::Batch& batch) {
  for (size_t page = 0; page < group.pages().size(); ++page) {
    batch.Put(Store::Table::kJournal, ToBigEndian(PositionOf(group.number(), page)),
              group.pages()[page]);
  }
  next_group_ = group.number() + 1;
  bytes_since_cut_ += static_cast<int64_t>(group.bytes());
}

absl::StatusOr<bool> Journal::Read(Position position, stored::Record& record) {
  const std::string key = ToBigEndian(PositionOf(GroupOf(position), PageOf(position)));
  LEDE_ASSIGN_OR_RETURN(const bool found, store_.Get(Store::Table::kJournal, key, page_));
  return found && ReadFromPage(page_, PlaceOf(position), record);
}

absl::Status Journal::Scan(Position from, const PageVisitor& visit,
                           const std::function<bool()>& goes_on) {
  from = std::max(from, PositionOf(index_.first_group()));
  const absl::Status status =
      store_.Scan(Store::Table::kJournal, ToBigEndian(PositionOf(GroupOf(from), PageOf(from))),
                  [&](absl::string_view key, absl::string_view page) {
                    LEDE_RETURN_IF_ERROR(VisitPage(page, FromBigEndian(key), visit));
                    return goes_on() ? absl::OkStatus() : absl::CancelledError();
                  });
  return absl::IsCancelled(status) ? absl::OkStatus() : status;
}

Position Journal::StartOf(Micros time) const {
  uint64_t group = index_.first_group();
  for (const auto& segment : index_.segments()) {
    if (segment.end_time() >= time) break;
    group = segment.end_group();
  }
  return PositionOf(group);
}

const stored::JournalIndex& Journal::Cut(Micros now, Retention retention) {
  auto& segments = *index_.mutable_segments();
  if (segments.empty() || segments.rbegin()->bytes() >= retention.max_bytes / kSegments ||
      now - segments.rbegin()->start_time() >= retention.max_age / kSegments) {
    segments.Add()->set_start_time(now);
  }
  auto& last = *segments.rbegin();
  last.set_end_group(next_group_);
  last.set_end_time(now);
  last.set_bytes(last.bytes() + bytes_since_cut_);
  indexed_bytes_ += std::exchange(bytes_since_cut_, 0);

  while (segments.size() > 1 && (indexed_bytes_ > retention.max_bytes ||
                                 now - segments[0].end_time() > retention.max_age)) {
    index_.set_first_group(segments[0].end_group());
    indexed_bytes_ -= segments[0].bytes();
    segments.DeleteSubrange(0, 1);
  }
  return index_;
}

absl::Status Journal::FreeSpace() {
  const std::string end = ToBigEndian(PositionOf(index_.first_group()));
  LEDE_RETURN_IF_ERROR(store_.DiscardBefore(Store::Table::kJournal, end));
  // That table's keys start with a position too.
  return store_.DiscardBefore(Store::Table::kJoined, end);
}

}  // namespace lede
