#pragma once

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "base/item_map.h"
#include "base/shared_map.h"
#include "catalog/item.h"
#include "retrieve/content_profile.h"
#include "retrieve/counts.h"
#include "retrieve/graph.h"

namespace lede {

// What is gathered only while some module's signals or limits use it. A bit each.
using Needs = uint32_t;
enum Need : Needs {
  kNeedsItems = 1 << 0,
  kNeedsWords = 1 << 1,
  kNeedsTags = 1 << 2,
  kNeedsEmbeddings = 1 << 3,
  kNeedsCategories = 1 << 4,
  kNeedsCovisits = 1 << 5,
  kNeedsNeighbours = 1 << 6,
  kNeedsClusters = 1 << 7,
  kNeedsReadCounts = 1 << 8,
  kNeedsComments = 1 << 9,
  kNeedsProducers = 1 << 10,
  kNeedsFeeds = 1 << 11,
  kNeedsTopics = 1 << 12,
};

// Both are stored: add to their ends.
enum GraphName : uint8_t {
  kCovisits,
  kNeighbours,
  kClusters,
  kCoComments,
  kPublicInterest,
  kGraphCount
};
enum CountName : uint8_t { kRecentReads, kDailyReads, kComments, kCountCount };

// The groups of readers with histories like this one, by MinHash: nodes of kClusters.
std::array<uint32_t, 8> ClustersOf(std::span<const ItemNumber> history);

// What all modules know of items from their content, and from what is done with them anywhere.
// Cheap to copy. A copy does not change, except in its graphs.
struct Library {
  struct Entry {
    ItemPtr item;
    std::shared_ptr<const ContentProfile> profile;  // Null if no module needs one.
  };
  static constexpr size_t kShelfSize = 256;
  using Shelf = std::array<Entry, kShelfSize>;

  // kNoItem for an item that is unknown or deleted.
  ItemNumber NumberOf(ItemKey item) const {
    const ItemNumber* number = numbers.Find(item);
    return number ? *number : kNoItem;
  }
  // For a number that NumberOf has given.
  const Entry& At(ItemNumber item) const {
    return (*(*shelves)[item / kShelfSize])[item % kShelfSize];
  }

  // Fetches these items' profiles side by side.
  void PrefetchProfiles(std::span<const Link> items) const;

  SharedMap<ItemMap<ItemNumber>> numbers;
  CopyOnWrite<std::vector<CopyOnWrite<Shelf>>> shelves;
  std::array<Counts, kCountCount> counts = {Counts(15 * kMinute), Counts(kDay), Counts(30 * kDay)};
  const Graph* graphs = nullptr;  // By GraphName.
  size_t embedding_width = 0;
};

}  // namespace lede
