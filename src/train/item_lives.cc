#include "train/item_lives.h"

#include <algorithm>

namespace lede {

ItemLives::ItemLives(const FactorTask& task, std::span<const uint32_t> trained)
    : lives_(task.data.items.size()), by_birth_(trained.begin(), trained.end()) {
  // A reader's rows come together and oldest first.
  std::vector<uint32_t> last_commenter(lives_.size(), UINT32_MAX);
  task.by_reader.file().ForEach({}, [&](const Row& row) {
    Life& life = lives_[row.item];
    life.first = std::min(life.first, row.time);
    life.last = std::max(life.last, row.time);
    if (!task.options.commenters || row.value <= 0 || last_commenter[row.item] == row.reader)
      return;
    last_commenter[row.item] = row.reader;
    life.comments.insert(std::ranges::upper_bound(life.comments, row.time, {}, &Row::time), row);
    if (life.comments.size() > kMostCommenters) life.comments.pop_back();
  });
  std::ranges::stable_sort(by_birth_, {}, [&](uint32_t item) { return lives_[item].first; });
  for (const uint32_t item : by_birth_) births_.push_back(lives_[item].first);
}

uint32_t ItemLives::DrawLive(Micros time, Random& random) const {
  constexpr int kTries = 3;
  const auto born =
      static_cast<uint32_t>(std::ranges::upper_bound(births_, time) - births_.begin());
  uint32_t item = 0;
  for (int i = 0; i < kTries; ++i) {
    item = by_birth_[random.Below(born)];
    if (lives_[item].last >= time) break;
  }
  return item;
}

}  // namespace lede
