#include "train/held_back.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "train/parallel.h"

namespace lede {
namespace {

constexpr double kShare = 0.1;
constexpr double kMostRows = 8000;
constexpr double kLeastRows = 30;
constexpr size_t kRivals = 1000;
constexpr int kListLength = 20;

}  // namespace

HeldBack::HeldBack(const FactorTask& task) {
  const auto rows = static_cast<double>(task.by_reader.file().size());
  share_ = std::min(kShare, kMostRows / rows);
  is_too_small_ = share_ * rows < kLeastRows;
}

HeldBackLists::HeldBackLists(const FactorTask& task, const HeldBack& held_back,
                             const GroupedRows& by_item)
    : threads_(task.options.threads), rivals_(task.data.items.size()) {
  std::iota(rivals_.begin(), rivals_.end(), 0);
  std::erase_if(rivals_, [&](uint32_t item) { return by_item.CountOf(item) == 0; });
  std::ranges::stable_sort(rivals_, std::greater(),
                           [&](uint32_t item) { return by_item.CountOf(item); });
  rivals_.resize(std::min(rivals_.size(), kRivals));
  std::vector<uint32_t> places(task.data.items.size(), kRivals);
  for (size_t i = 0; i < rivals_.size(); ++i) places[rivals_[i]] = i;
  task.by_reader.ForEach(1, [&](int, std::span<const Row> rows) {
    const auto held =
        std::ranges::count_if(rows, [&](const Row& row) { return held_back.Has(row); });
    if (held == 0 || held == std::ssize(rows)) return;
    List& list = lists_.emplace_back(List{rows[0].reader});
    for (const Row& row : rows) {
      if (held_back.Has(row)) list.wanted.push_back(row.item);
      if (places[row.item] < kRivals) list.clicked.push_back(places[row.item]);
    }
  });
}

double HeldBackLists::Ndcg(const Factors& factors) const {
  const VectorTable& items = factors.items.vectors;
  std::vector<const float*> rivals(rivals_.size());
  std::ranges::transform(rivals_, rivals.begin(), [&](uint32_t item) { return items[item]; });
  std::vector<double> gains(lists_.size());
  RunInParallel(threads_, lists_.size(), [&](int, size_t index) {
    const List& list = lists_[index];
    const float* reader = factors.readers.vectors[list.reader];
    float scores[kRivals];
    DotEach(rivals, reader, items.width(), scores);
    for (const uint32_t place : list.clicked) scores[place] = -INFINITY;
    for (const uint32_t item : list.wanted) {
      const float score = Dot(items[item], reader, items.width());
      const auto ahead =
          std::count_if(scores, scores + rivals.size(), [&](float each) { return each >= score; });
      if (ahead >= kListLength) continue;
      gains[index] += 1 / std::log2(2 + ahead) / static_cast<double>(list.wanted.size());
    }
  });
  return std::reduce(gains.begin(), gains.end()) / std::max(1.0, static_cast<double>(gains.size()));
}

}  // namespace lede
