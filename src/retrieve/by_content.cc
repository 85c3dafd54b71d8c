// Sources that find items whose content is like that of seeds, or of a reader's lasting profile.

#include <cmath>

#include "base/as_span.h"
#include "retrieve/embedding.h"
#include "retrieve/source.h"

namespace lede {
namespace {

using Content = v1::ModuleConfig::Content;

// The amount of a perfect match.
constexpr float kScale = 20;
constexpr size_t kMostSeeds = 6;
// Of each of several seeds, the heaviest.
constexpr size_t kSeedTerms = 12;
constexpr size_t kQueryTerms = 16;
// Of the inverted index, shared among a query's terms.
constexpr size_t kLinksRead = 600;
constexpr size_t kMatches = 32;
constexpr size_t kContextMatches = 40;
// Of a similarity to the context item.
constexpr float kLeastRelevance = 0.05F;
constexpr float kLeastRelevanceOfEmbedding = 0.3F;

struct QueryTerm : Term {
  ItemNumber seed;
};

std::span<const Term> TermsOf(ItemNumber item, const Query& query, Content content) {
  const ContentProfile& profile = *query.library.At(item).profile;
  return content == v1::ModuleConfig::TAGS ? profile.tags : profile.words;
}

// Replaces what the inverted index found, which leaves terms out, with the best true similarities.
void Rescore(std::span<const QueryTerm> terms, const Query& query, Content content, float least,
             Findings& findings) {
  thread_local TermMatcher matcher;
  matcher.Set(std::vector<Term>(terms.begin(), terms.end()));
  const std::vector<Link> found = findings.Strongest(query.index, kContextMatches);
  findings.Clear();
  query.library.PrefetchProfiles(found);
  for (const Link& link : found) {
    const std::span<const Term> other = TermsOf(link.item, query, content);
    const float similarity = query.config.similarity() == v1::ModuleConfig::JACCARD
                                 ? matcher.Jaccard(other)
                                 : matcher.Cosine(other);
    if (similarity >= least) findings.own().push_back({link.item, similarity});
  }
  const bool has_one_seed =
      std::ranges::count(terms, terms[0].seed, &QueryTerm::seed) == std::ssize(terms);
  findings.AddOwn(0, kScale, has_one_seed ? terms[0].seed : kNoItem);
}

void MatchTerms(std::vector<QueryTerm> terms, const Query& query, Content content, float least,
                Findings& findings) {
  if (terms.empty()) return;
  float squares = 0;
  for (const QueryTerm& term : terms) squares += term.weight * term.weight;
  for (QueryTerm& term : terms) term.weight /= std::sqrt(squares);
  const size_t used = std::min(terms.size(), kQueryTerms);
  if (used < terms.size())
    std::ranges::nth_element(terms, terms.begin() + kQueryTerms, std::greater(), &Term::weight);
  std::array<uint64_t, kQueryTerms> keys;
  for (size_t i = 0; i < used; ++i)
    keys[i] = KeyOfTerm(terms[i].key, content == v1::ModuleConfig::TAGS);
  query.index.VisitPosted({keys.data(), used}, kLinksRead,
                          [&](size_t i, std::span<const Link> links) {
                            findings.AddShared(links, kScale * terms[i].weight, terms[i].seed);
                          });
  if (least > 0 || query.config.similarity() == v1::ModuleConfig::JACCARD)
    Rescore(terms, query, content, least, findings);
}

void MatchEmbedding(std::span<const float> embedding, ItemNumber seed, const Query& query,
                    float least, Findings& findings) {
  const std::vector<float> direction = DirectionOf(embedding, query.library.embedding_width);
  if (direction.empty()) return;
  std::vector<ScoredRow> found;
  query.index.embeddings.Search(direction, kMatches, 1, found);
  for (const auto [row, cosine] : found) {
    // Embeddings have high cosines by chance more often than words do.
    if (cosine > least) findings.own().push_back({query.roster.NumberAt(row), cosine * cosine});
  }
  findings.AddOwn(0, kScale, seed);
}

void MatchSeeds(std::span<const Seed> seeds, const Query& query, Content content,
                bool only_relevant, Findings& findings) {
  if (seeds.empty()) return;
  if (content == v1::ModuleConfig::EMBEDDING) {
    std::vector<float> sum(query.library.embedding_width);
    for (const Seed& seed : seeds) {
      const auto direction =
          DirectionOf(AsSpan(query.library.At(seed.item).item->fields().embedding()), sum.size());
      for (size_t i = 0; i < direction.size(); ++i) sum[i] += seed.weight * direction[i];
    }
    return MatchEmbedding(sum, seeds.size() == 1 ? seeds[0].item : kNoItem, query,
                          only_relevant ? kLeastRelevanceOfEmbedding : 0, findings);
  }
  // A term is put down to the first seed that has it.
  thread_local absl::flat_hash_map<uint32_t, uint32_t> places;
  places.erase(places.begin(), places.end());  // Unlike clear(), it keeps the table.
  std::vector<QueryTerm> terms;
  terms.reserve(kSeedTerms * seeds.size());
  query.library.PrefetchProfiles(seeds);
  for (const Seed& seed : seeds) {
    const std::span<const Term> own = TermsOf(seed.item, query, content);
    for (const Term& term : seeds.size() > 1 ? own.first(std::min(own.size(), kSeedTerms)) : own) {
      const auto [place, is_new] = places.try_emplace(term.key, terms.size());
      if (is_new) terms.push_back({{term.key, 0}, seed.item});
      terms[place->second].weight += seed.weight * term.weight;
    }
  }
  MatchTerms(std::move(terms), query, content, only_relevant ? kLeastRelevance : 0, findings);
}

}  // namespace

void FindSessionContent(const Query& query, Findings& findings) {
  MatchSeeds(SeedsOf(query.history.first(query.in_session), kMostSeeds, 0.7F), query,
             query.config.content(), false, findings);
}

void FindReaderContent(const Query& query, Findings& findings) {
  const Content content = query.config.content();
  if (content == v1::ModuleConfig::EMBEDDING)
    return MatchEmbedding(AsSpan(query.leanings.embedding()), kNoItem, query, 0, findings);
  const auto& profile =
      content == v1::ModuleConfig::TAGS ? query.leanings.tags() : query.leanings.words();
  std::vector<QueryTerm> terms(profile.keys_size());
  for (int i = 0; i < profile.keys_size(); ++i)
    terms[i] = {{static_cast<uint32_t>(profile.keys(i)), profile.values(i)}, kNoItem};
  MatchTerms(std::move(terms), query, content, 0, findings);
}

void FindContextContent(const Query& query, Findings& findings) {
  const Seed context{query.context, 1};
  if (context.item != kNoItem)
    MatchSeeds({&context, 1}, query, query.config.content(), true, findings);
}

void FindLikedContent(const Query& query, Findings& findings) {
  MatchSeeds(SeedsOf(AsSpan(query.leanings.liked()), query.library, kMostSeeds, 0.9F), query,
             query.config.content(), false, findings);
}

void FindDislikedContent(const Query& query, Findings& findings) {
  MatchSeeds(SeedsOf(AsSpan(query.leanings.disliked()), query.library, kMostSeeds, 0.9F), query,
             query.config.content(), false, findings);
}

void FindCommentedTags(const Query& query, Findings& findings) {
  MatchSeeds(SeedsOf(AsSpan(query.leanings.commented()), query.library, 20, 0.9F), query,
             v1::ModuleConfig::TAGS, false, findings);
}

}  // namespace lede
