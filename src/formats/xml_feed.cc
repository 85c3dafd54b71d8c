#include <libxml/parser.h>

#include <algorithm>
#include <initializer_list>
#include <memory>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/status.h"
#include "formats/feed_document.h"
#include "formats/markup.h"

namespace lede {
namespace {

// Prefixes are the publisher's choice, so vocabularies go by a part of their namespace's address.
constexpr std::pair<absl::string_view, absl::string_view> kVocabularies[] = {
    {"w3.org/2005/Atom", "atom:"},
    {"purl.org/dc/", "dc:"},
    {"/modules/content", "content:"},
    {"22-rdf-syntax-ns", "rdf:"}};
constexpr absl::string_view kRssNamespaces[] = {"purl.org/rss/1.0/", "/rdf/simple/0.9/", "/rss2"};

// Such as "title" in RSS, "atom:title" or "dc:title".
std::string NameOf(const xmlNode* element) {
  const absl::string_view name = XmlView(element->name);
  if (element->ns == nullptr) return std::string(name);
  const absl::string_view address = XmlView(element->ns->href);
  for (const auto& [part, prefix] : kVocabularies) {
    if (absl::StrContains(address, part)) return absl::StrCat(prefix, name);
  }
  const bool is_rss = std::ranges::any_of(
      kRssNamespaces, [&](absl::string_view end) { return absl::EndsWith(address, end); });
  return absl::StrCat(is_rss ? "" : "other:", name);
}

// In the order of `names`, and then of the document.
std::vector<xmlNode*> Children(xmlNode* parent, std::initializer_list<absl::string_view> names) {
  std::vector<xmlNode*> children;
  for (const absl::string_view name : names) {
    for (auto* node = xmlFirstElementChild(parent); node; node = xmlNextElementSibling(node)) {
      if (NameOf(node) == name) children.push_back(node);
    }
  }
  return children;
}

std::string Attribute(const xmlNode* element, const char* name) {
  return OneLine(TakeXmlString(xmlGetProp(element, reinterpret_cast<const xmlChar*>(name))));
}

std::string TextOf(const xmlNode* element) {
  const std::string text = VisibleText(element);
  const std::string name = NameOf(element);
  if (name == "title" || name == "category") return TitleToText(text);
  const bool is_html =
      name == "description" || name == "content:encoded" || Attribute(element, "type") == "html";
  return is_html ? HtmlToText(text) : text;
}

std::string FirstText(xmlNode* parent, std::initializer_list<absl::string_view> names) {
  for (const xmlNode* child : Children(parent, names)) {
    if (std::string text = TextOf(child); !text.empty()) return text;
  }
  return "";
}

std::string WithXmlBase(const xmlNode* element, const std::string& url) {
  return ResolveUrl(url, TakeXmlString(xmlNodeGetBase(element->doc, element)));
}

std::string AtomLink(xmlNode* parent, absl::string_view relation) {
  for (const xmlNode* link : Children(parent, {"atom:link"})) {
    const std::string given = Attribute(link, "rel");
    if (relation == (given.empty() ? "alternate" : given)) {
      return WithXmlBase(link, Attribute(link, "href"));
    }
  }
  return "";
}

std::string LinkOf(xmlNode* parent) {
  const std::string link = FirstText(parent, {"link"});
  return link.empty() ? AtomLink(parent, "alternate") : WithXmlBase(parent, link);
}

FeedEntry EntryOf(xmlNode* element) {
  FeedEntry entry{.line = xmlGetLineNo(element),
                  .id = FirstText(element, {"guid", "atom:id"}),
                  .title = FirstText(element, {"title", "atom:title", "dc:title"}),
                  .link = LinkOf(element),
                  .text = FirstText(element, {"content:encoded", "atom:content", "description",
                                              "atom:summary", "dc:description"}),
                  .source = FirstText(element, {"source"}),
                  .published = FirstText(element, {"pubDate", "atom:published", "dc:date"}),
                  .updated = FirstText(element, {"atom:updated", "dc:modified"})};
  if (entry.id.empty()) entry.id = Attribute(element, "about");
  const std::vector<xmlNode*> guids = Children(element, {"guid"});
  const bool id_is_link = guids.empty() || Attribute(guids.front(), "isPermaLink") != "false";
  if (entry.link.empty() && id_is_link && IsWebUrl(entry.id)) entry.link = entry.id;
  for (const xmlNode* topic : Children(element, {"category", "dc:subject"})) {
    entry.topics.push_back(TextOf(topic));
  }
  for (const xmlNode* topic : Children(element, {"atom:category"})) {
    entry.topics.push_back(Attribute(topic, "term"));
  }
  return entry;
}

absl::StatusOr<XmlDocument> ParseXml(absl::string_view text) {
  const std::unique_ptr<xmlParserCtxt, void (*)(xmlParserCtxt*)> context(xmlNewParserCtxt(),
                                                                         xmlFreeParserCtxt);
  // Later errors only follow from the first.
  std::string first_error;
  xmlSetStructuredErrorFunc(&first_error, [](void* first, xmlError* error) {
    auto& message = *static_cast<std::string*>(first);
    if (message.empty() &&
        (error->level == XML_ERR_FATAL || error->code == XML_WAR_UNDECLARED_ENTITY)) {
      message = absl::StrCat("line ", error->line, ": ", OneLine(error->message));
    }
  });
  XmlDocument document(xmlCtxtReadMemory(context.get(), text.data(), static_cast<int>(text.size()),
                                         nullptr, nullptr, XML_PARSE_NONET | XML_PARSE_BIG_LINES));
  xmlSetStructuredErrorFunc(nullptr, nullptr);
  if (!document || !first_error.empty()) {
    return Invalid("not well-formed XML: ", first_error, "; repair it, or fetch the feed again");
  }
  if (document->intSubset != nullptr && document->intSubset->entities != nullptr) {
    return Invalid("the feed declares entities, which are not expanded; write their text in place");
  }
  return document;
}

}  // namespace

absl::StatusOr<FeedDocument> ParseXmlFeed(absl::string_view text) {
  // Blank lines that a publisher's template put before the declaration go after it, which keeps
  // the lines' numbers.
  std::string repaired(text);
  const size_t blanks = text.size() - absl::StripLeadingAsciiWhitespace(text).size();
  if (const size_t end = text.find("?>");
      end != absl::string_view::npos && absl::StartsWith(text.substr(blanks), "<?xml")) {
    std::rotate(repaired.data(), repaired.data() + blanks, repaired.data() + end + 2);
  }
  LEDE_ASSIGN_OR_RETURN(const XmlDocument document, ParseXml(repaired));
  xmlNode* root = xmlDocGetRootElement(document.get());
  const std::vector<xmlNode*> channels = Children(root, {"channel"});
  if (channels.empty() && NameOf(root) != "atom:feed") {
    return Invalid("<", XmlView(root->name), "> is neither an RSS feed with a <channel> nor an ",
                   "Atom 1.0 <feed>; if it is a web page, save the feed that it links to");
  }
  xmlNode* head = channels.empty() ? root : channels.front();
  FeedDocument feed{.title = FirstText(head, {"title", "atom:title"}),
                    .language = FirstText(head, {"language", "dc:language"}),
                    .self_link = AtomLink(head, "self"),
                    .home_link = LinkOf(head)};
  if (feed.language.empty()) feed.language = TakeXmlString(xmlNodeGetLang(head));
  // RSS 1.0 has its items beside the channel.
  for (xmlNode* element :
       Children(NameOf(root) == "rdf:RDF" ? root : head, {"item", "atom:entry"})) {
    feed.entries.push_back(EntryOf(element));
  }
  return feed;
}

}  // namespace lede
