#include "kernels/top.h"

namespace lede {

void SelectTop(std::span<const float> scores, size_t count, std::vector<uint32_t>& top) {
  thread_local std::vector<uint32_t> room;
  if (room.size() < scores.size() + kTileRows) room.resize(scores.size() + kTileRows);
  const std::span shortlist(room.data(),
                            Shortlist(scores.data(), scores.size(), count, room.data()));
  top.resize(std::min(count, shortlist.size()));
  if (shortlist.size() <= kTileRows) {
    SortByKey(shortlist, [scores](uint32_t index) { return scores[index]; });
    std::copy_n(shortlist.begin(), top.size(), top.begin());
    return;
  }
  std::ranges::partial_sort_copy(shortlist, top, [scores](uint32_t a, uint32_t b) {
    return (scores[a] > scores[b]) | ((scores[a] == scores[b]) & (a < b));
  });
}

}  // namespace lede
