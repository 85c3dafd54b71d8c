#include <initializer_list>

#include "absl/strings/match.h"
#include "base/status.h"
#include "formats/feed_document.h"
#include "formats/json.h"
#include "formats/markup.h"
#include "formats/text.h"

namespace lede {
namespace {

using google::protobuf::Value;

const Value& Member(const Value& object, const char* key) {
  const auto& fields = object.struct_value().fields();
  const auto found = fields.find(key);
  return found == fields.end() ? Value::default_instance() : found->second;
}

// Numbers count too, as the format asks of ids.
std::string TextOf(const Value& value) {
  if (!value.has_string_value() && !value.has_number_value()) return "";
  return OneLine(JsonAsText(value).value_or(""));
}

std::string FirstText(const Value& object, std::initializer_list<const char*> keys) {
  for (const char* key : keys) {
    std::string text = TextOf(Member(object, key));
    if (absl::EndsWith(key, "_html")) text = HtmlToText(text);
    if (!text.empty()) return text;
  }
  return "";
}

}  // namespace

absl::StatusOr<FeedDocument> ParseJsonFeed(absl::string_view text) {
  LEDE_RETURN_IF_ERROR(CheckUtf8(text));
  Value root;
  LEDE_RETURN_IF_ERROR(ParseJson(text, root));
  if (!Member(root, "items").has_list_value()) {
    return Invalid("this JSON has no list of \"items\", so it is not a JSON Feed; for JSON Lines, ",
                   "run lede import items");
  }
  FeedDocument feed{.title = TitleToText(FirstText(root, {"title"})),
                    .language = FirstText(root, {"language"}),
                    .self_link = FirstText(root, {"feed_url"}),
                    .home_link = FirstText(root, {"home_page_url"})};
  for (const Value& item : Member(root, "items").list_value().values()) {
    FeedEntry entry{.line = static_cast<int64_t>(feed.entries.size()) + 1,
                    .id = FirstText(item, {"id"}),
                    .title = TitleToText(FirstText(item, {"title"})),
                    .link = FirstText(item, {"url", "external_url"}),
                    .text = FirstText(item, {"content_text", "content_html", "summary"}),
                    .published = FirstText(item, {"date_published"}),
                    .updated = FirstText(item, {"date_modified"})};
    if (entry.link.empty() && IsWebUrl(entry.id)) entry.link = entry.id;
    for (const Value& tag : Member(item, "tags").list_value().values()) {
      entry.topics.push_back(TextOf(tag));
    }
    feed.entries.push_back(std::move(entry));
  }
  return feed;
}

}  // namespace lede
