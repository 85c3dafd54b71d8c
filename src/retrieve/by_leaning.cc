// Sources that find the categories and producers that a reader favours.

#include "base/as_span.h"
#include "retrieve/source.h"

namespace lede {

// After Liu, Dolan and Pedersen: their lift, less that of a category which the reader never reads.
// The public's current interest is in each item's own click rate already.
void FindCategories(const Query& query, Findings& findings) {
  constexpr float kVirtualReads = 10;
  constexpr int kMostCategories = 8;
  const stored::Leanings::Weights& categories = query.leanings.categories();
  for (int i = 0; i < std::min(categories.keys_size(), kMostCategories); ++i) {
    findings.by_category.push_back(
        {static_cast<uint32_t>(categories.keys(i)),
         categories.values(i) / (kVirtualReads + query.leanings.reads())});
  }
}

void FindTies(const Query& query, Findings& findings) {
  constexpr size_t kMostItems = 2000;
  const stored::Leanings::Weights& ties = query.leanings.ties();
  query.index.VisitPosted(AsSpan(ties.keys()), kMostItems,
                          [&](size_t i, std::span<const Link> links) {
                            findings.AddShared(links, ties.values(static_cast<int>(i)), kNoItem);
                          });
}

}  // namespace lede
