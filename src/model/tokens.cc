#include "model/tokens.h"

#include <algorithm>
#include <cmath>

#include "base/checks.h"
#include "base/hash.h"
#include "catalog/tags.h"
#include "text/words.h"

namespace lede {
namespace {

constexpr int kMaxTopics = 8;
constexpr int kMaxTopicDepth = 4;
constexpr size_t kMaxTitleBytes = 200;
constexpr size_t kMaxTextBytes = 300;

uint64_t KeyOf(Token::Kind kind, uint64_t hash) { return (hash >> 3) * Token::kKindCount + kind; }

void Add(Token::Kind kind, uint64_t hash, double value, std::vector<Token>& tokens) {
  const uint64_t key = KeyOf(kind, hash);
  if (std::ranges::find(tokens, key, &Token::key) != tokens.end()) return;
  tokens.push_back({key, static_cast<float>(value)});
}

void AddWords(absl::string_view text, double squared_length, std::vector<Token>& tokens) {
  const std::vector<std::string> words = SplitIntoWords(text);
  for (const std::string& word : words) {
    Add(Token::kWord, StableHash(word),
        std::sqrt(squared_length / static_cast<double>(words.size())), tokens);
  }
}

}  // namespace

uint64_t KeyOfRole(Token::Kind kind, absl::string_view name) {
  return KeyOf(kind, StableHash(name));
}

std::vector<Token> TokensOf(const v1::Item& item) {
  std::vector<Token> tokens;
  const int topics = std::min(item.topics_size(), kMaxTopics);
  for (int i = 0; i < topics; ++i) {
    int depth = 0;
    VisitTopicPath(item.topics(i), [&](Tag path) {
      if (++depth <= kMaxTopicDepth) Add(Token::kTopic, path, 1 / std::sqrt(topics), tokens);
    });
  }
  if (!item.source().empty()) Add(Token::kSource, SourceTag(item.source()), 1, tokens);
  if (!item.producer_id().empty())
    tokens.push_back({KeyOfRole(Token::kProducer, item.producer_id())});
  if (!item.action().empty()) tokens.push_back({KeyOfRole(Token::kAction, item.action())});
  // Readers see the title, so it says more of their clicks.
  AddWords(Truncate(item.title(), kMaxTitleBytes), 1, tokens);
  AddWords(Truncate(item.text(), kMaxTextBytes), 0.5, tokens);
  return tokens;
}

uint64_t ContentHash(const v1::Item& item) {
  uint64_t hash = StableHash(Truncate(item.text(), kMaxTextBytes), StableHash(item.title()));
  for (const std::string& topic : item.topics()) hash = StableHash(topic, hash);
  return StableHash(item.source(), StableHash(item.producer_id(), StableHash(item.action(), hash)));
}

}  // namespace lede
