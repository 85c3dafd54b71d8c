#include "catalog/tags.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "base/hash.h"
#include "text/words.h"

namespace lede {
namespace {

enum Seed : uint8_t { kPool, kProducer, kSource, kEntity, kTopic };

Tag FoldedTag(absl::string_view name, uint64_t seed) {
  return StableHash(Fold(absl::StripAsciiWhitespace(name)), seed);
}

}  // namespace

Tag PoolTag(absl::string_view pool) { return StableHash(pool, kPool); }

Tag AttributeTag(absl::string_view name, absl::string_view value) {
  return StableHash(value, StableHash(name));
}

Tag ProducerTag(absl::string_view user_id) { return StableHash(user_id, kProducer); }
Tag SourceTag(absl::string_view source) { return FoldedTag(source, kSource); }
Tag EntityTag(absl::string_view entity) { return FoldedTag(entity, kEntity); }

Tag TopicTag(absl::string_view topic) {
  Tag last = 0;
  VisitTopicPath(topic, [&](Tag tag) { last = tag; });
  return last;
}

void VisitTopicPath(absl::string_view topic, absl::FunctionRef<void(Tag)> visit) {
  Tag path = kTopic;
  for (const absl::string_view part :
       absl::StrSplit(topic, absl::ByAnyChar("/>"), absl::SkipWhitespace())) {
    visit(path = FoldedTag(part, path));
  }
}

void VisitTags(const v1::Item& item, absl::FunctionRef<void(Tag)> visit) {
  for (const std::string& pool : item.pools()) visit(PoolTag(pool));
  for (const auto& [name, value] : item.attributes()) visit(AttributeTag(name, value));
  if (!item.source().empty()) visit(SourceTag(item.source()));
  for (const std::string& topic : item.topics()) VisitTopicPath(topic, visit);
}

uint32_t CategoryOf(const v1::Item& item) {
  const std::string& name = item.topics().empty() ? item.source() : item.topics(0);
  return name.empty() ? 0 : static_cast<uint32_t>(StableHash(name)) | 1;
}

}  // namespace lede
