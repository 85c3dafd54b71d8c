#include "formats/embedded.h"

namespace lede {

absl::string_view ChartLibrary() {
  static constexpr EmbeddedFile kFiles[] = {
#include "formats/chart_library.inc"
  };
  return kFiles[0].text;
}

}  // namespace lede
