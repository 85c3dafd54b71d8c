#include "eval/reader_lists.h"

#include <algorithm>
#include <numeric>

#include "kernels/top.h"
#include "lede/random.h"
#include "train/parallel.h"

namespace lede {
namespace {

std::vector<uint32_t> Shuffled(size_t count, Random& random) {
  std::vector<uint32_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  for (uint32_t i = 1; i < count; ++i) std::swap(order[i], order[random.Below(i + 1)]);
  return order;
}

}  // namespace

ReaderLists::ReaderLists(const Holdout& holdout, size_t most_readers, uint64_t seed)
    : holdout_(holdout), items_(holdout.data().items.size()) {
  Random random(seed);
  for (const uint32_t index : Shuffled(holdout.data().reader_ids.size(), random)) {
    if (readers_.size() == most_readers) break;
    Reader reader{};
    for (const uint32_t place : holdout.taken_by_reader().Of(index)) {
      const Row& row = holdout.rows()[place];
      if (place < holdout.training_count() || !holdout.IsPositive(row)) continue;
      if (reader.taken.empty()) reader = {holdout.MomentOf(place), row.time};
      if (IsOffered(row.item, reader.time)) reader.taken.push_back(row.item);
    }
    std::ranges::sort(reader.taken);
    if (!reader.taken.empty()) readers_.push_back(std::move(reader));
  }
  std::ranges::sort(readers_, {}, &Reader::time);

  for (const uint32_t item : Shuffled(items_.size(), random)) {
    items_[item].takers = static_cast<double>(holdout.taken_by_item().Of(item).size());
    for (const Feature& tag : holdout.data().item_features.Of(item)) {
      items_[item].tags.push_back(tag.column);
    }
    const auto next = std::ranges::lower_bound(readers_, holdout.BirthOf(item), {}, &Reader::time);
    items_[item].was_candidate =
        !holdout.is_by_time() || (next != readers_.end() && IsOffered(item, next->time));
    if (items_[item].was_candidate) order_.push_back(item);
  }
}

bool ReaderLists::IsOffered(uint32_t item, Micros time) const {
  return !holdout_.is_by_time() ||
         (holdout_.BirthOf(item) <= time && time < holdout_.DeathOf(item));
}

void ReaderLists::FindCandidates(const Reader& reader, std::vector<uint32_t>& candidates) const {
  std::vector<bool> is_taken(items_.size());
  for (const uint32_t place :
       holdout_.taken_by_reader().Before(reader.moment.reader, reader.moment.known)) {
    is_taken[holdout_.rows()[place].item] = true;
  }
  candidates.resize(order_.size());
  size_t count = 0;
  for (const uint32_t item : order_) {
    candidates[count] = item;
    count += IsOffered(item, reader.time) && !is_taken[item] ? 1 : 0;
  }
  candidates.resize(count);
}

v1::ListMetrics ReaderLists::Measure(const Predictor& predictor, size_t length, int threads) const {
  std::vector<JudgedList> lists(readers_.size());
  RunInShares(threads, readers_.size(), [&](int, size_t begin, size_t end) {
    std::vector<uint32_t> candidates;
    std::vector<float> scores;
    for (size_t i = begin; i < end; ++i) {
      FindCandidates(readers_[i], candidates);
      scores.resize(candidates.size());
      predictor.Score(readers_[i].moment, candidates, scores);
      lists[i] = {{}, readers_[i].taken, candidates.size()};
      SelectTop(scores, length, lists[i].items);
      for (uint32_t& item : lists[i].items) item = candidates[item];
    }
  });
  return MeasureLists(lists, length, items_);
}

}  // namespace lede
