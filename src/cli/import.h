#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "cli/client.h"
#include "formats/feed.h"
#include "formats/rows.h"

namespace lede {

struct ImportOptions {
  // "items", "users", "events" or "feed".
  std::string kind;
  std::string path;
  ClientOptions client{.retry_seconds = 30};
  RowOptions rows;
  FeedOptions feed;
  std::vector<std::string> pools;
  std::string time_zone = "UTC";
  int64_t listed_errors = 100;
  bool dry_run = false;
  // Of a feed. With 0 it is read once.
  double every_seconds = 0;
};

// `lede import`. Fails if the file was not read to its end, or if any row was refused. Polling
// ends only if its first round cannot read the feed or reach the daemon.
absl::Status Import(ImportOptions options);

}  // namespace lede
