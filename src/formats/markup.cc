#include "formats/markup.h"

#include <libxml/HTMLparser.h>
#include <libxml/uri.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace lede {
namespace {

const xmlChar* ToXml(const char* text) { return reinterpret_cast<const xmlChar*>(text); }

// The parsers bound the depth.
void AppendVisibleText(const xmlNode* element, std::string& text) {
  for (const xmlNode* node = element->children; node != nullptr; node = node->next) {
    if (node->type == XML_TEXT_NODE || node->type == XML_CDATA_SECTION_NODE) {
      absl::StrAppend(&text, XmlView(node->content));
    }
    const absl::string_view name = XmlView(node->name);
    if (node->type != XML_ELEMENT_NODE || name == "script" || name == "style") continue;
    const htmlElemDesc* tag = htmlTagLookup(node->name);
    const bool parts_words = tag == nullptr || tag->isinline == 0 || name == "br";
    if (parts_words) text += ' ';
    AppendVisibleText(node, text);
    if (parts_words) text += ' ';
  }
}

// libxml2 refuses the spaces and non-ASCII letters that real links have.
std::string EscapeUrl(const std::string& url) {
  return TakeXmlString(xmlURIEscapeStr(ToXml(url.c_str()), ToXml(":/?#[]@$&+,;=%")));
}

}  // namespace

absl::string_view XmlView(const xmlChar* text) {
  return absl::NullSafeStringView(reinterpret_cast<const char*>(text));
}

std::string TakeXmlString(xmlChar* text) {
  std::string copy(XmlView(text));
  xmlFree(text);
  return copy;
}

std::string OneLine(std::string text) {
  std::ranges::replace_if(text, absl::ascii_isspace, ' ');
  absl::RemoveExtraAsciiWhitespace(&text);
  return text;
}

std::string VisibleText(const xmlNode* element) {
  std::string text;
  if (element != nullptr) AppendVisibleText(element, text);
  return OneLine(std::move(text));
}

std::string HtmlToText(absl::string_view html) {
  const std::string page = absl::StrCat("<body>", html);
  const XmlDocument document(
      htmlReadMemory(page.data(), static_cast<int>(page.size()), nullptr, "UTF-8",
                     HTML_PARSE_RECOVER | HTML_PARSE_NOERROR | HTML_PARSE_NOWARNING |
                         HTML_PARSE_NONET | HTML_PARSE_IGNORE_ENC));
  return VisibleText(xmlDocGetRootElement(document.get()));
}

std::string TitleToText(const std::string& title) {
  // "vector<int>" and "R&D" are text.
  const bool is_html =
      absl::StrContains(title, "</") || title.find(';', title.find('&')) != std::string::npos;
  return is_html ? HtmlToText(title) : title;
}

std::string ResolveUrl(const std::string& url, const std::string& base) {
  if (url.empty() || base.empty() || !SchemeOf(url).empty()) return url;
  const std::string resolved =
      TakeXmlString(xmlBuildURI(ToXml(EscapeUrl(url).c_str()), ToXml(EscapeUrl(base).c_str())));
  return resolved.empty() ? url : resolved;
}

absl::string_view SchemeOf(absl::string_view url) {
  const size_t end = url.find_first_of(":/?#");
  return end != absl::string_view::npos && url[end] == ':' ? url.substr(0, end) : "";
}

bool IsWebUrl(absl::string_view url) {
  return absl::StartsWithIgnoreCase(url, "http://") || absl::StartsWithIgnoreCase(url, "https://");
}

absl::string_view HostOf(absl::string_view url) {
  if (!IsWebUrl(url)) return "";
  url.remove_prefix(url.find("//") + 2);
  return absl::StripPrefix(url.substr(0, url.find_first_of("/?#")), "www.");
}

}  // namespace lede
