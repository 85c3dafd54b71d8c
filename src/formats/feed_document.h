#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

// What the feed formats have in common. Text is plain and on one line; links may be relative.
namespace lede {

struct FeedEntry {
  int64_t line = 0;
  std::string id;
  std::string title;
  std::string link;
  std::string text;
  std::vector<std::string> topics;
  std::string source;
  std::string published;
  std::string updated;
};

struct FeedDocument {
  std::string title;
  std::string language;
  std::string self_link;
  std::string home_link;
  std::vector<FeedEntry> entries;
};

// RSS 0.9x, 1.0 and 2.0, and Atom. Loads nothing that the text refers to.
absl::StatusOr<FeedDocument> ParseXmlFeed(absl::string_view text);
absl::StatusOr<FeedDocument> ParseJsonFeed(absl::string_view text);

}  // namespace lede
