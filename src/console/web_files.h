#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace lede {

// The files run only their own scripts, reach only their own server, and cannot turn text into
// markup.
inline constexpr char kContentSecurityPolicy[] =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'";

struct WebFile {
  std::string path;  // From the server's root. That of an index.html is its folder's: "/console/".
  const char* content_type;
  absl::string_view text;  // Lives as long as the program.
};

// The editors' console, under /console/, and the demo's sample site, under /site/.
std::vector<WebFile> WebFiles();

}  // namespace lede
