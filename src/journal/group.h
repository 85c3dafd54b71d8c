#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "lede/stored/journal.pb.h"

namespace lede {

// Where a record is in the journal: 40 bits of group, 16 of page and 8 of place in the page.
// Positions rise in journal order. Groups are numbered from 1, with gaps.
using Position = uint64_t;

inline constexpr size_t kMaxGroupPages = 1 << 16;
// Stands in for the position of a decision that was never journaled.
inline constexpr Position kNowhere = ~Position{0};

inline Position PositionOf(uint64_t group, size_t page = 0, size_t place = 0) {
  return group << 24 | page << 8 | place;
}
inline uint64_t GroupOf(Position position) { return position >> 24; }
inline size_t PageOf(Position position) { return position >> 8 & 0xffff; }
inline size_t PlaceOf(Position position) { return position & 0xff; }

// Records that are committed together. They are packed in pages of about 4 KiB, so that one can be
// read back without the rest. The caller keeps a group under kMaxGroupPages.
class Group {
 public:
  explicit Group(uint64_t number) : number_(number) {}

  Position Append(const stored::Record& record);

  uint64_t number() const { return number_; }
  const std::vector<std::string>& pages() const { return pages_; }
  size_t bytes() const { return bytes_; }

 private:
  uint64_t number_;
  std::vector<std::string> pages_;
  size_t records_in_last_page_ = 0;
  size_t bytes_ = 0;
};

// Takes a page's records, which are valid only during the call, and the position of the first.
using PageVisitor = std::function<void(Position, std::span<const stored::Record* const>)>;

// Parses the page that starts at `start`. Fails with DATA_LOSS if it is damaged.
absl::Status VisitPage(absl::string_view page, Position start, const PageVisitor& visit);

// Reads one record of a page. Returns false if it has none at that place.
bool ReadFromPage(absl::string_view page, size_t place, stored::Record& record);

}  // namespace lede
