#include "retrieve/source.h"

#include <map>

namespace lede {

std::vector<Seed> SeedsOf(std::span<const ItemNumber> items, size_t limit, float decay) {
  std::vector<Seed> seeds(std::min(limit, items.size()));
  float weight = 1;
  for (size_t i = 0; i < seeds.size(); ++i, weight *= decay) seeds[i] = {items[i], weight};
  return seeds;
}

std::vector<Seed> SeedsOf(std::span<const ItemKey> items, const Library& library, size_t limit,
                          float decay) {
  std::vector<ItemNumber> known;
  for (size_t i = 0; i < items.size() && known.size() < limit; ++i) {
    if (const ItemNumber number = library.NumberOf(items[i]); number != kNoItem)
      known.push_back(number);
  }
  return SeedsOf(known, limit, decay);
}

void Findings::Clear() {
  runs_.clear();
  own_.clear();
  by_category.clear();
}

std::vector<Link> Findings::Strongest(const ModuleIndex& index, size_t count) const {
  thread_local std::vector<float> amounts;
  const std::span<const uint32_t> rows = *index.rows;
  if (amounts.size() < rows.size()) amounts.resize(rows.size());
  size_t most = 0;
  for (const Run& run : runs_) most += run.size;
  std::vector<Link> found(most);
  size_t size = 0;
  Visit([&, sums = amounts.data()](std::span<const Link> links, float scale, ItemNumber /*seed*/) {
    for (const Link& link : links) {
      if (link.item >= rows.size() || rows[link.item] == kNoRow) continue;
      found[size].item = link.item;
      size += sums[link.item] == 0;
      sums[link.item] += scale * link.weight;
    }
  });
  found.resize(size);
  for (Link& link : found) link.weight = std::exchange(amounts[link.item], 0);
  if (count >= size) return found;
  std::ranges::nth_element(found, found.begin() + static_cast<ptrdiff_t>(count), std::greater(),
                           &Link::weight);
  found.resize(count);
  return found;
}

ItemNumber Findings::SeedOf(ItemNumber item) const {
  std::map<ItemNumber, float> by_seed = {{kNoItem, 0}};
  Visit([&](std::span<const Link> links, float scale, ItemNumber seed) {
    const auto link = std::ranges::find(links, item, &Link::item);
    if (link != links.end()) by_seed[seed] += scale * link->weight;
  });
  return std::ranges::max_element(by_seed, {}, &decltype(by_seed)::value_type::second)->first;
}

}  // namespace lede
