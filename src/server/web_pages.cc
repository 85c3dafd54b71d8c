#include "server/web_pages.h"

#include <string>

#include "absl/strings/match.h"
#include "console/web_files.h"

namespace lede {
namespace {

// The address is relative, so that it holds under a proxy's prefix.
auto RedirectTo(const char* address) {
  return [address] { return HttpReply{302, "", "text/plain", {{"Location", address}}}; };
}

}  // namespace

void AddWebPages(bool with_sample_site, HttpOptions& options) {
  for (const WebFile& file : WebFiles()) {
    if (!with_sample_site && absl::StartsWith(file.path, "/site/")) continue;
    HttpPages& pages = absl::EndsWith(file.path, "/") ? options.pages : options.unlisted_pages;
    pages[file.path] = [file] {
      return HttpReply{.body = std::string(file.text),
                       .content_type = file.content_type,
                       .headers = {{"Content-Security-Policy", kContentSecurityPolicy},
                                   {"Cache-Control", "no-cache"}}};
    };
  }
  options.unlisted_pages["/"] = options.unlisted_pages["/console"] = RedirectTo("console/");
  if (with_sample_site) options.unlisted_pages["/site"] = RedirectTo("site/");
}

}  // namespace lede
