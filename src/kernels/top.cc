#include "kernels/top.h"

#include <algorithm>

#include "kernels/simd.h"

namespace lede {

void SelectTop(std::span<const float> scores, size_t count, std::vector<uint32_t>& top) {
  thread_local std::vector<uint32_t> shortlist;
  if (shortlist.size() < scores.size()) shortlist.resize(scores.size());
  const auto first = shortlist.begin();
  const auto listed = Shortlist(scores.data(), scores.size(), count, shortlist.data());
  const auto last = first + static_cast<ptrdiff_t>(listed);
  top.resize(std::min(count, listed));
  const auto before = [scores](uint32_t a, uint32_t b) {
    return (scores[a] > scores[b]) | ((scores[a] == scores[b]) & (a < b));
  };
  // On a list this short, counting beats a sort's mispredicted branches.
  constexpr size_t kMostToCount = 20;
  if (listed > kMostToCount) {
    std::partial_sort_copy(first, last, top.begin(), top.end(), before);
    return;
  }
  uint32_t ranked[kMostToCount];
  std::for_each(first, last, [&](uint32_t index) {
    size_t rank = 0;
    std::for_each(first, last, [&](uint32_t other) { rank += before(other, index); });
    ranked[rank] = index;
  });
  std::copy_n(ranked, top.size(), top.begin());
}

}  // namespace lede
