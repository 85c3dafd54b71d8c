#include "retrieve/library.h"

#include "base/prefetch.h"
#include "lede/random.h"

namespace lede {

// Half of the groups share one least hash, and half two: wide groups, and close ones.
std::array<uint32_t, 8> ClustersOf(std::span<const ItemNumber> history) {
  static const auto multipliers = [] {
    std::array<uint32_t, 12> odd;
    Random random(0);
    for (uint32_t& number : odd) number = static_cast<uint32_t>(random.Next()) | 1;
    return odd;
  }();
  std::array<uint32_t, 12> least;
  least.fill(UINT32_MAX);
  for (const ItemNumber item : history) {
    const auto hash = static_cast<uint32_t>(Random(item).Next());
    for (size_t i = 0; i < least.size(); ++i) least[i] = std::min(least[i], hash * multipliers[i]);
  }
  std::array<uint32_t, 8> clusters;
  for (size_t i = 0; i < clusters.size(); ++i) {
    const uint64_t second = i < 4 ? 0 : least[i + 4];
    clusters[i] = static_cast<uint32_t>(Random(second << 32 | least[i], i).Next());
  }
  return clusters;
}

void Library::PrefetchProfiles(std::span<const Link> items) const {
  for (const Link& link : items) __builtin_prefetch(At(link.item).profile.get());
  for (const Link& link : items) {
    const ContentProfile& profile = *At(link.item).profile;
    Prefetch<Term>(profile.words);
    Prefetch<Term>(profile.tags);
  }
}

}  // namespace lede
