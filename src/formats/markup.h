#pragma once

#include <libxml/tree.h>

#include <memory>
#include <string>

#include "absl/strings/string_view.h"

// What the feed readers need of XML, HTML and URLs.
namespace lede {

struct FreeXmlDocument {
  void operator()(xmlDoc* document) const { xmlFreeDoc(document); }
};
using XmlDocument = std::unique_ptr<xmlDoc, FreeXmlDocument>;

// Null is empty.
absl::string_view XmlView(const xmlChar* text);
// Copies and frees a string that libxml2 allocated.
std::string TakeXmlString(xmlChar* text);

// Text with each run of white space made one space, and none at the ends.
std::string OneLine(std::string text);
// What a reader would see, on one line: of an element's content, or of UTF-8 HTML.
std::string VisibleText(const xmlNode* element);
std::string HtmlToText(absl::string_view html);
// For a title, which feeds fill with either text or HTML and do not say which.
std::string TitleToText(const std::string& title);

// A URL with a scheme, or one that cannot be resolved, comes back as it is.
std::string ResolveUrl(const std::string& url, const std::string& base);
// Empty unless the URL has one.
absl::string_view SchemeOf(absl::string_view url);
bool IsWebUrl(absl::string_view url);
// Of a web URL, less any "www.".
absl::string_view HostOf(absl::string_view url);

}  // namespace lede
