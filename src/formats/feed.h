#pragma once

#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/time/clock.h"
#include "formats/column_map.h"
#include "formats/input.h"
#include "formats/row_sink.h"

namespace lede {

struct FeedOptions {
  // Goes before each id that is not a URI, since only its own feed keeps those apart. Left out, it
  // is the site's host and a slash.
  std::optional<std::string> id_prefix;
  // Where the feed came from, for relative links. Left out, the feed's own links say.
  std::string base_url;
  absl::Time now = absl::Now();
};

// Reads RSS, Atom or JSON Feed into v1::Item messages. Of `fields`, the constants and the options
// for dates apply. An error means that nothing was read.
absl::Status ReadFeed(Input& input, const ColumnOptions& fields, const FeedOptions& options,
                      RowSink& sink);

}  // namespace lede
