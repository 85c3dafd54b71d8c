#include "console/web_files.h"

#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "formats/embedded.h"

namespace lede {
namespace {

constexpr EmbeddedFile kFiles[] = {
#include "console/web.inc"
};

WebFile MakeFile(absl::string_view path, absl::string_view text) {
  const std::map<absl::string_view, const char*> types = {{".css", "text/css; charset=utf-8"},
                                                          {".html", "text/html; charset=utf-8"},
                                                          {".js", "text/javascript; charset=utf-8"},
                                                          {".svg", "image/svg+xml"}};
  return {absl::StrCat("/", absl::StripSuffix(path, "index.html")),
          types.at(path.substr(path.rfind('.'))), text};
}

}  // namespace

std::vector<WebFile> WebFiles() {
  std::vector<WebFile> files = {MakeFile("console/chart.min.js", ChartLibrary())};
  for (const auto& [path, text] : kFiles) files.push_back(MakeFile(path, text));
  return files;
}

}  // namespace lede
