#pragma once

#include "base/hash.h"
#include "catalog/item.h"
#include "insight/tally_book.h"

// What the books hold. Traffic has a sheet of items for each module and each of its slices.
namespace lede::insight {

inline uint64_t KeyOfModule(absl::string_view name) { return StableHash(name); }
// In traffic, the visits that had each attribute, by its hash.
inline constexpr uint64_t kAttributesSheet = 0;
// In reads, by ItemKey and by Tag.
inline constexpr uint64_t kStoriesSheet = 0;
inline constexpr uint64_t kTopicsSheet = 1;

// A site may report one visit both as a click and as a read.
inline double ReadsOf(const Tally& tally) { return std::max<double>(tally.count, tally.clicks); }

inline bool IsPublic(const Item* item, Micros now) {
  return item && !item->stored.deleted() && !item->is_restricted() &&
         (!item->fields().has_publish_time() || item->birth_time() <= now);
}

}  // namespace lede::insight
