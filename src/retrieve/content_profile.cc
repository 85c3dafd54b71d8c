#include "retrieve/content_profile.h"

#include <algorithm>
#include <cmath>

#include "base/checks.h"
#include "base/hash.h"
#include "catalog/tags.h"
#include "text/words.h"

namespace lede {
namespace {

constexpr size_t kMaxTerms = 32;
constexpr size_t kMaxCounted = 3'000'000;
constexpr size_t kMaxTitleBytes = 500;
constexpr size_t kMaxTextBytes = 8000;
// A word of the title, or a tag, counts as this many of the text.
constexpr float kProminent = 2;

void KeepHeaviest(std::vector<Term>& terms) {
  std::ranges::stable_sort(terms, std::greater(), &Term::weight);
  terms.resize(std::min(terms.size(), kMaxTerms));
  terms.shrink_to_fit();
  float squares = 0;
  for (const Term& term : terms) squares += term.weight * term.weight;
  for (Term& term : terms) term.weight /= std::sqrt(squares);
}

float WordSquares(std::span<const Term> terms) {
  float squares = 0;
  for (const Term& term : terms)
    squares += static_cast<float>(!term.is_tag()) * term.weight * term.weight;
  return squares;
}

}  // namespace

bool HaveSameContent(const v1::Item& a, const v1::Item& b) {
  return a.title() == b.title() && a.text() == b.text() &&
         std::ranges::equal(a.topics(), b.topics()) &&
         std::ranges::equal(a.entities(), b.entities());
}

ContentProfile Vocabulary::Profile(const v1::Item& item, Counted counted) {
  ContentProfile profile;
  absl::flat_hash_map<uint32_t, size_t> places;
  const auto add = [&](uint32_t key, float count) {
    const auto [place, is_new] = places.try_emplace(key, profile.words.size());
    if (is_new) profile.words.push_back({key, 0});
    profile.words[place->second].weight += count;
    if (is_new && Term{key}.is_tag()) profile.tags.push_back({key, 1});
  };
  const auto add_tag = [&](Tag tag) { add(static_cast<uint32_t>(tag) | 1, kProminent); };
  for (const std::string& topic : item.topics()) VisitTopicPath(topic, add_tag);
  for (const std::string& entity : item.entities()) add_tag(EntityTag(entity));
  for (const std::string& word : SplitIntoWords(Truncate(item.title(), kMaxTitleBytes))) {
    add(StableHash(word) << 1, kProminent);
    profile.title_hash = StableHash(word, profile.title_hash);
  }
  for (const std::string& word : SplitIntoWords(Truncate(item.text(), kMaxTextBytes))) {
    add(StableHash(word) << 1, 1);
  }

  if (counts_.size() > kMaxCounted) {
    // Rare terms lose the least by starting again.
    for (uint32_t most = 1; counts_.size() > kMaxCounted / 2; most *= 2)
      absl::erase_if(counts_, [most](const auto& entry) { return entry.second <= most; });
  }
  item_count_ += counted == Counted::kNo;
  for (Term& term : profile.words) {
    const uint32_t items = counts_[term.key] += counted == Counted::kNo;
    // Near zero for a word that all items have.
    const double rarity = std::log((static_cast<double>(item_count_) + 1) / (items + 0.5));
    term.weight = static_cast<float>((1 + std::log(term.weight)) * rarity);
  }
  KeepHeaviest(profile.words);
  KeepHeaviest(profile.tags);
  for (const Term& term : profile.words) {
    if (!term.is_tag()) profile.word_bits[term.key / 2 % profile.word_bits.size()] = true;
  }
  profile.word_bit_count = profile.word_bits.count();
  return profile;
}

void TermMatcher::Set(std::span<const Term> terms) {
  weights_.clear();
  may_have_.reset();
  word_squares_ = WordSquares(terms);
  for (const Term& term : terms) {
    weights_[term.key] = term.weight;
    may_have_[term.key % may_have_.size()] = true;
  }
}

void TermMatcher::VisitShared(std::span<const Term> other, const auto& visit) const {
  for (const Term& term : other) {
    if (!may_have_[term.key % may_have_.size()]) continue;
    if (const auto own = weights_.find(term.key); own != weights_.end()) visit(term, own->second);
  }
}

float TermMatcher::Cosine(std::span<const Term> other) const {
  float product = 0;
  VisitShared(other, [&](const Term& term, float weight) { product += term.weight * weight; });
  return product;
}

float TermMatcher::Jaccard(std::span<const Term> other) const {
  float shared = 0;
  VisitShared(other, [&](const Term& /*term*/, float /*weight*/) { ++shared; });
  return shared > 0 ? shared / (static_cast<float>(weights_.size() + other.size()) - shared) : 0;
}

float TermMatcher::CosineOfWords(std::span<const Term> other) const {
  float product = 0;
  VisitShared(other, [&](const Term& term, float weight) {
    product += term.is_tag() ? 0 : term.weight * weight;
  });
  return product > 0 ? product / std::sqrt(WordSquares(other) * word_squares_) : 0;
}

}  // namespace lede
