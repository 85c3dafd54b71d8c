#pragma once

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "absl/strings/string_view.h"
#include "lede/v1/catalog.pb.h"

// Tags name the sets of items that a request or a reader can ask for, or refuse. They are stored.
namespace lede {

using Tag = uint64_t;

Tag PoolTag(absl::string_view pool);
Tag AttributeTag(absl::string_view name, absl::string_view value);
Tag ProducerTag(absl::string_view user_id);
// These ignore case, and spaces at either end.
Tag SourceTag(absl::string_view source);
Tag EntityTag(absl::string_view entity);
Tag TopicTag(absl::string_view topic);

// Visits the sections above a topic that is written as a path, from the top, and then the topic.
void VisitTopicPath(absl::string_view topic, absl::FunctionRef<void(Tag)> visit);

// The item's pools, attributes, source, topics and their sections.
void VisitTags(const v1::Item& item, absl::FunctionRef<void(Tag)> visit);

// A hash of the item's first topic, or else of its source; 0 if it has neither.
uint32_t CategoryOf(const v1::Item& item);

}  // namespace lede
