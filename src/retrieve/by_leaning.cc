// Sources that find the categories and producers that a reader favours.

#include "retrieve/source.h"

namespace lede {

// After Liu, Dolan and Pedersen: their lift, less that of a category which the reader never reads.
// The public's current interest is in each item's own click rate already.
void FindCategories(const Query& query, Findings& findings) {
  constexpr float kVirtualReads = 10;
  const stored::Leanings::Weights& categories = query.leanings.categories();
  for (int i = 0; i < categories.keys_size(); ++i) {
    findings.by_category.push_back(
        {static_cast<uint32_t>(categories.keys(i)),
         categories.values(i) / (kVirtualReads + query.leanings.reads())});
  }
}

void FindTies(const Query& query, Findings& findings) {
  constexpr size_t kItemsPerProducer = 100;
  const stored::Leanings::Weights& ties = query.leanings.ties();
  for (int i = 0; i < ties.keys_size(); ++i) {
    findings.AddShared(query.index.Posted(ties.keys(i), kItemsPerProducer), ties.values(i),
                       kNoItem);
  }
}

}  // namespace lede
