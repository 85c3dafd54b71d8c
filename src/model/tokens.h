#pragma once

#include <cstdint>
#include <vector>

#include "lede/v1/catalog.pb.h"

namespace lede {

// One thing that an item's content has in common with others'.
struct Token {
  enum Kind : uint8_t { kEveryItem, kTopic, kSource, kWord, kKindCount };

  Kind kind() const { return static_cast<Kind>(key % kKindCount); }

  uint64_t key = kEveryItem;
  float value = 1;
};

// The topics with the sections above them, the source, and the words that the title and the text
// begin with. Within each kind the squared values sum to about 1.
std::vector<Token> TokensOf(const v1::Item& item);

// Differs between two items if their tokens may.
uint64_t ContentHash(const v1::Item& item);

}  // namespace lede
