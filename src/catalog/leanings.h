#pragma once

#include <span>

#include "base/hash.h"
#include "base/micros.h"
#include "lede/stored/checkpoint.pb.h"

// The bounded lists and decayed weights that make up a reader's stored::Leanings.
namespace lede {

using ItemList = google::protobuf::RepeatedField<ItemKey>;

// Puts the item first, dropping the oldest of a full list. Returns whether it is new there.
bool Remember(ItemKey item, ItemList& list);
void Forget(ItemKey item, ItemList& list);

struct Leaning {
  uint64_t key;
  float value;
};
// Keeps only the heaviest keys, and none that falls to zero.
void AddLeanings(std::span<const Leaning> added, stored::Leanings::Weights& weights);
// Starts again if the width differs.
void AddEmbedding(std::span<const float> embedding, float scale, stored::Leanings& leanings);

// Ages the weights to `time`, and a little more, to make room for one more item's.
void Age(stored::Leanings& leanings, Micros time);

// Takes in the leanings of the same person under another id.
void Absorb(stored::Leanings from, stored::Leanings& into);

}  // namespace lede
