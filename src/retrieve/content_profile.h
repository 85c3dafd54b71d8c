#pragma once

#include <bitset>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "lede/v1/catalog.pb.h"

namespace lede {

// A word, a topic or an entity.
struct Term {
  bool is_tag() const { return (key & 1) != 0; }

  uint32_t key;
  float weight;
};

// What an item is about. Each list is heaviest first, and has a length of 1 unless it is empty.
struct ContentProfile {
  // The most telling terms of the title, the text, the topics and the entities, by TF-IDF.
  std::vector<Term> words;
  // The topics and entities, all of one weight.
  std::vector<Term> tags;
  // Of the title's words, or 0 if it has none.
  uint64_t title_hash = 0;
  // A bit for each of `words` that is not a tag, by a part of its key, and how many are set.
  std::bitset<128> word_bits;
  size_t word_bit_count = 0;
};

// Whether two versions of an item have one profile.
bool HaveSameContent(const v1::Item& a, const v1::Item& b);

// Knows how many items have had each term. One thread at a time.
class Vocabulary {
 public:
  enum class Counted : bool { kNo, kYes };

  // Counts the item's terms unless they have been, and weighs them by the counts so far.
  ContentProfile Profile(const v1::Item& item, Counted counted);
  size_t item_count() const { return item_count_; }

 private:
  absl::flat_hash_map<uint32_t, uint32_t> counts_;
  size_t item_count_ = 0;
};

// Compares one list of terms with many. Reusable.
class TermMatcher {
 public:
  void Set(std::span<const Term> terms);

  // For lists of length 1.
  float Cosine(std::span<const Term> other) const;
  float Jaccard(std::span<const Term> other) const;
  // The cosine with tags left out of both, or 0 if nothing is left.
  float CosineOfWords(std::span<const Term> other) const;

 private:
  // Calls visit(the other's term, its own weight) for the terms in both.
  void VisitShared(std::span<const Term> other, const auto& visit) const;

  // By a part of the key. It rules out most terms without a search.
  std::bitset<8192> may_have_;
  absl::flat_hash_map<uint32_t, float> weights_;
  float word_squares_ = 0;
};

}  // namespace lede
