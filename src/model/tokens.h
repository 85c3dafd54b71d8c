#pragma once

#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"
#include "lede/v1/catalog.pb.h"

namespace lede {

// One thing that an item's content has in common with others'.
struct Token {
  enum Kind : uint8_t { kEveryItem, kTopic, kSource, kWord, kProducer, kAction, kKindCount };

  Kind kind() const { return static_cast<Kind>(key % kKindCount); }
  bool moves_only_intercept() const { return kind() >= kWord; }

  uint64_t key = kEveryItem;
  float value = 1;
};

// The key of a producer or an action.
uint64_t KeyOfRole(Token::Kind kind, absl::string_view name);

// The log-odds that each of those adds to an item's prior.
using RoleEffects = absl::flat_hash_map<uint64_t, float>;

// The topics with the sections above them, the source, the producer, the action, and the words that
// the title and the text begin with. Within each kind the squared values sum to about 1.
std::vector<Token> TokensOf(const v1::Item& item);

// Differs between two items if their tokens may.
uint64_t ContentHash(const v1::Item& item);

}  // namespace lede
