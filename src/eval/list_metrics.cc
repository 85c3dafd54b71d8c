#include "eval/list_metrics.h"

#include <algorithm>
#include <cmath>
#include <optional>

namespace lede {
namespace {

double Discount(size_t place) { return 1 / std::log2(2.0 + static_cast<double>(place)); }

double JaccardDistance(const std::vector<uint32_t>& a, const std::vector<uint32_t>& b) {
  const auto shared = static_cast<double>(
      std::ranges::count_if(a, [&b](uint32_t tag) { return std::ranges::binary_search(b, tag); }));
  return 1 - shared / (static_cast<double>(a.size() + b.size()) - shared);
}

std::optional<double> Diversity(const JudgedList& list, std::span<const ListedItem> items) {
  double sum = 0;
  double pairs = 0;
  for (size_t i = 0; i < list.items.size(); ++i) {
    for (size_t j = 0; j < i; ++j) {
      const std::vector<uint32_t>& a = items[list.items[i]].tags;
      const std::vector<uint32_t>& b = items[list.items[j]].tags;
      if (a.empty() || b.empty()) continue;
      sum += JaccardDistance(a, b);
      ++pairs;
    }
  }
  return pairs > 0 ? std::optional(sum / pairs) : std::nullopt;
}

}  // namespace

v1::ListMetrics MeasureLists(std::span<const JudgedList> lists, size_t length,
                             std::span<const ListedItem> items) {
  double all_takers = 0;
  for (const ListedItem& item : items) all_takers += item.takers + 1;
  std::vector<bool> is_listed(items.size());
  double hits = 0, hits_by_chance = 0, recall = 0, lists_hit = 0, ndcg = 0;
  double slots = 0, bits = 0, diversity = 0, lists_with_tags = 0;
  for (const JudgedList& list : lists) {
    double own_hits = 0, gain = 0, best_gain = 0;
    for (size_t place = 0; place < list.items.size(); ++place) {
      const uint32_t item = list.items[place];
      is_listed[item] = true;
      bits -= std::log2((items[item].takers + 1) / all_takers);
      if (place < list.taken.size()) best_gain += Discount(place);
      if (!std::ranges::binary_search(list.taken, item)) continue;
      ++own_hits;
      gain += Discount(place);
    }
    const auto taken = static_cast<double>(list.taken.size());
    const auto size = static_cast<double>(list.items.size());
    slots += size;
    hits += own_hits;
    hits_by_chance += size * taken / static_cast<double>(list.candidate_count);
    recall += own_hits / taken;
    lists_hit += own_hits > 0 ? 1 : 0;
    ndcg += gain / best_gain;
    if (const std::optional<double> own = Diversity(list, items)) {
      diversity += *own;
      ++lists_with_tags;
    }
  }
  const auto count = static_cast<double>(lists.size());
  v1::ListMetrics metrics;
  metrics.set_precision(hits / count / static_cast<double>(length));
  metrics.set_recall(recall / count);
  metrics.set_hit_rate(lists_hit / count);
  metrics.set_ndcg(ndcg / count);
  metrics.set_lift(hits / hits_by_chance);
  metrics.set_coverage(
      static_cast<double>(std::count(is_listed.begin(), is_listed.end(), true)) /
      static_cast<double>(std::ranges::count_if(items, &ListedItem::was_candidate)));
  if (lists_with_tags > 0) metrics.set_diversity(diversity / lists_with_tags);
  metrics.set_novelty(bits / slots);
  return metrics;
}

}  // namespace lede
