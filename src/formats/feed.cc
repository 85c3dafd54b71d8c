#include "formats/feed.h"

#include <algorithm>
#include <memory>

#include "absl/strings/ascii.h"
#include "base/checks.h"
#include "base/hash.h"
#include "base/micros.h"
#include "base/status.h"
#include "formats/feed_document.h"
#include "formats/markup.h"
#include "lede/v1/catalog.pb.h"

namespace lede {
namespace {

constexpr size_t kMaxTextBytes = size_t{256} << 10;
constexpr size_t kMadeUpTitleBytes = 100;

std::string HashOf(absl::string_view text) {
  return absl::StrCat(absl::Hex(StableHash(text), absl::kZeroPad16));
}

class ItemMaker {
 public:
  ItemMaker(const FeedDocument& feed, const DateOptions& dates, const FeedOptions& options,
            RowSink& sink)
      : feed_(feed), dates_(dates), options_(options), sink_(sink), base_url_(options.base_url) {
    if (base_url_.empty()) base_url_ = ResolveUrl(feed.self_link, feed.home_link);
    if (base_url_.empty()) base_url_ = feed.home_link;
  }

  std::unique_ptr<v1::Item> Make(const FeedEntry& entry) const {
    auto item = std::make_unique<v1::Item>();
    const std::string url = ResolveUrl(entry.link, base_url_);
    item->set_id(IdOf(entry, url));
    item->set_title(entry.title.empty() ? std::string(Truncate(entry.text, kMadeUpTitleBytes))
                                        : entry.title);
    item->set_text(std::string(Truncate(entry.text, kMaxTextBytes)));
    item->set_source(entry.source.empty() ? feed_.title : entry.source);
    if (!feed_.language.empty()) (*item->mutable_attributes())["language"] = LanguageTag();
    for (const std::string& topic : entry.topics) {
      if (topic.empty() || std::ranges::count(item->topics(), topic) > 0) continue;
      if (std::cmp_equal(item->topics_size(), kMaxNames)) break;
      item->add_topics(std::string(Truncate(topic, kMaxIdBytes)));
    }
    SetUrl(url, *item);
    SetTimes(entry, *item);
    return item;
  }

 private:
  std::string IdOf(const FeedEntry& entry, const std::string& url) const {
    std::string id = entry.id.empty() ? url : entry.id;
    if (id.empty()) id = HashOf(entry.title.empty() ? entry.text : entry.title + entry.published);
    if (SchemeOf(id).empty()) {
      absl::string_view host = HostOf(SiteUrl(url));
      id = options_.id_prefix.value_or(host.empty() ? "" : absl::StrCat(host, "/")) + id;
    }
    if (id.size() <= kMaxIdBytes) return id;
    const std::string hash = HashOf(id);
    return absl::StrCat(Truncate(id, kMaxIdBytes - hash.size()), hash);
  }

  // The home page comes first, since feeds are often served by another host.
  const std::string& SiteUrl(const std::string& url) const {
    if (IsWebUrl(feed_.home_link)) return feed_.home_link;
    return IsWebUrl(base_url_) ? base_url_ : url;
  }

  std::string LanguageTag() const {
    std::string tag = absl::AsciiStrToLower(feed_.language);
    std::ranges::replace(tag, '_', '-');
    return tag;
  }

  // Front-ends put the URL in a page, where another scheme could run a script.
  void SetUrl(const std::string& url, v1::Item& item) const {
    if (IsWebUrl(url)) {
      item.set_url(url);
    } else if (!url.empty()) {
      Note(item, absl::StrCat("the link ", Quote(url), " is left out, as it is not http or https",
                              SchemeOf(url).empty() ? "; pass --base-url to resolve it" : ""));
    }
  }

  void SetTimes(const FeedEntry& entry, v1::Item& item) const {
    std::optional<Micros> published = TimeOf(entry.published, item);
    const std::optional<Micros> updated = TimeOf(entry.updated, item);
    if (!published) published = updated;
    if (published) *item.mutable_publish_time() = ToTimestamp(*published);
    // Every entry has a past update_time, so that the next poll is STALE against an editor's
    // change or deletion. A future one would instead make the editor's STALE.
    Micros changed = kSecond;
    for (const auto& time : {published, updated}) {
      if (time && *time <= absl::ToUnixMicros(options_.now)) changed = std::max(changed, *time);
    }
    *item.mutable_update_time() = ToTimestamp(changed);
  }

  // Whoever imports a feed can seldom repair it, so a bad date does not cost the story.
  std::optional<Micros> TimeOf(const std::string& text, const v1::Item& item) const {
    if (text.empty()) return std::nullopt;
    const absl::StatusOr<absl::Time> time = ParseDate(text, dates_);
    if (time.ok()) return absl::ToUnixMicros(*time);
    Note(item, absl::StrCat("a date is left out: ", time.status().message()));
    return std::nullopt;
  }

  void Note(const v1::Item& item, absl::string_view text) const {
    sink_.Note(absl::StrCat("in ", Quote(item.id()), ", ", text));
  }

  const FeedDocument& feed_;
  const DateOptions& dates_;
  const FeedOptions& options_;
  RowSink& sink_;
  std::string base_url_;
};

}  // namespace

absl::Status ReadFeed(Input& input, const ColumnOptions& fields, const FeedOptions& options,
                      RowSink& sink) {
  LEDE_ASSIGN_OR_RETURN(const ColumnMap columns,
                        ColumnMap::Create(v1::Item::default_instance(), fields, sink));
  LEDE_ASSIGN_OR_RETURN(const std::string text, input.ReadAll());
  const absl::string_view start = absl::StripLeadingAsciiWhitespace(text);
  if (start.empty()) return Invalid("the file is empty; fetch the feed again");
  if (absl::ascii_isgraph(start.front()) && start.front() != '<' && start.front() != '{') {
    return Invalid("a feed is XML or JSON, but this file starts with ", Quote(start));
  }
  LEDE_ASSIGN_OR_RETURN(const FeedDocument feed,
                        start.front() == '{' ? ParseJsonFeed(text) : ParseXmlFeed(text));
  const ItemMaker maker(feed, fields.values.dates, options, sink);
  for (const FeedEntry& entry : feed.entries) {
    if (entry.title.empty() && entry.text.empty() && entry.link.empty()) {
      LEDE_RETURN_IF_ERROR(sink.Refuse(entry.line, "the entry needs a title, a text or a link"));
      continue;
    }
    std::unique_ptr<v1::Item> item = maker.Make(entry);
    item->MergeFrom(static_cast<const v1::Item&>(columns.constants()));
    LEDE_RETURN_IF_ERROR(sink.Accept(entry.line, std::move(item)));
  }
  return absl::OkStatus();
}

}  // namespace lede
