#include "model/tokens.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "base/checks.h"
#include "base/hash.h"
#include "text/words.h"

namespace lede {
namespace {

constexpr int kMaxTopics = 8;
constexpr int kMaxTopicDepth = 4;
constexpr size_t kMaxTitleBytes = 200;
constexpr size_t kMaxTextBytes = 300;

void Add(Token::Kind kind, uint64_t hash, double value, std::vector<Token>& tokens) {
  const uint64_t key = hash - hash % Token::kKindCount + kind;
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

std::vector<Token> TokensOf(const v1::Item& item) {
  std::vector<Token> tokens;
  const int topics = std::min(item.topics_size(), kMaxTopics);
  for (int i = 0; i < topics; ++i) {
    uint64_t path = 0;
    for (const absl::string_view part : absl::StrSplit(
             item.topics(i), absl::MaxSplits(absl::ByAnyChar("/>"), kMaxTopicDepth - 1))) {
      path = StableHash(absl::StripAsciiWhitespace(part), path);
      Add(Token::kTopic, path, 1 / std::sqrt(topics), tokens);
    }
  }
  if (!item.source().empty()) Add(Token::kSource, StableHash(item.source()), 1, tokens);
  // Readers see the title, so it says more of their clicks.
  AddWords(Truncate(item.title(), kMaxTitleBytes), 1, tokens);
  AddWords(Truncate(item.text(), kMaxTextBytes), 0.5, tokens);
  return tokens;
}

uint64_t ContentHash(const v1::Item& item) {
  uint64_t hash = StableHash(Truncate(item.text(), kMaxTextBytes), StableHash(item.title()));
  for (const std::string& topic : item.topics()) hash = StableHash(topic, hash);
  return StableHash(item.source(), hash);
}

}  // namespace lede
