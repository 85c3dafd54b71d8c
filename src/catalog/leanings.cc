#include "catalog/leanings.h"

#include <algorithm>
#include <vector>

#include "base/as_span.h"

namespace lede {
namespace {

using Weights = stored::Leanings::Weights;

constexpr int kMaxListed = 100;
constexpr size_t kMaxWeights = 24;
constexpr Micros kHalfLife = 30 * kDay;
// Without this, a keen reader's old leanings would keep new ones out.
constexpr float kKeptPerItem = 0.97F;

void Scale(google::protobuf::RepeatedField<float>& values, float factor) {
  for (float& value : values) value *= factor;
}

std::vector<Leaning> Unpack(const Weights& weights) {
  std::vector<Leaning> all(weights.keys_size());
  for (int i = 0; i < weights.keys_size(); ++i) all[i] = {weights.keys(i), weights.values(i)};
  return all;
}

}  // namespace

bool Remember(ItemKey item, ItemList& list) {
  const int before = list.size();
  Forget(item, list);
  const bool is_new = list.size() == before;
  list.Truncate(std::min(list.size(), kMaxListed - 1));
  list.Add(item);
  std::rotate(list.begin(), list.end() - 1, list.end());
  return is_new;
}

void Forget(ItemKey item, ItemList& list) {
  list.erase(std::remove(list.begin(), list.end(), item), list.end());
}

void AddLeanings(std::span<const Leaning> added, Weights& weights) {
  std::vector<Leaning> all = Unpack(weights);
  const auto known = std::ssize(all);
  for (const Leaning& leaning : added) {
    const auto same =
        std::ranges::find(all.begin(), all.begin() + known, leaning.key, &Leaning::key);
    if (same == all.begin() + known) {
      all.push_back(leaning);
    } else {
      same->value += leaning.value;
    }
  }
  std::erase_if(all, [](const Leaning& leaning) { return leaning.value < 1e-4F; });
  std::ranges::sort(all, std::greater(), &Leaning::value);
  weights.Clear();
  for (const Leaning& leaning : std::span(all).first(std::min(all.size(), kMaxWeights))) {
    weights.add_keys(leaning.key);
    weights.add_values(leaning.value);
  }
}

void AddEmbedding(std::span<const float> embedding, float scale, stored::Leanings& leanings) {
  if (embedding.empty()) return;
  auto& sum = *leanings.mutable_embedding();
  if (sum.size() != std::ssize(embedding)) sum.Clear();
  sum.Resize(static_cast<int>(embedding.size()), 0);
  for (int i = 0; i < sum.size(); ++i) sum[i] += scale * embedding[i];
}

void Age(stored::Leanings& leanings, Micros time) {
  const auto kept = kKeptPerItem * static_cast<float>(Remaining(time - leanings.time(), kHalfLife));
  leanings.set_time(std::max(time, leanings.time()));
  leanings.set_reads(kept * leanings.reads());
  Scale(*leanings.mutable_categories()->mutable_values(), kept);
  Scale(*leanings.mutable_ties()->mutable_values(), kept);
  Scale(*leanings.mutable_words()->mutable_values(), kept);
  Scale(*leanings.mutable_tags()->mutable_values(), kept);
  Scale(*leanings.mutable_embedding(), kept);
}

void Absorb(stored::Leanings from, stored::Leanings& into) {
  Age(into, from.time());
  Age(from, into.time());
  const auto add = [](const ItemList& items, ItemList& list) {
    std::for_each(items.rbegin(), items.rend(), [&](ItemKey item) { Remember(item, list); });
  };
  add(from.liked(), *into.mutable_liked());
  add(from.disliked(), *into.mutable_disliked());
  add(from.commented(), *into.mutable_commented());
  AddLeanings(Unpack(from.words()), *into.mutable_words());
  AddLeanings(Unpack(from.tags()), *into.mutable_tags());
  AddLeanings(Unpack(from.categories()), *into.mutable_categories());
  AddLeanings(Unpack(from.ties()), *into.mutable_ties());
  AddEmbedding(AsSpan(from.embedding()), 1, into);
  into.set_reads(into.reads() + from.reads());
}

}  // namespace lede
