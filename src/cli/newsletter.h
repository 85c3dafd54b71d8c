#pragma once

#include <string>

#include "absl/status/status.h"
#include "cli/client.h"

namespace lede {

struct NewsletterOptions {
  ClientOptions client{.retry_seconds = 30};
  std::string module;
  // A table or JSON Lines with an id for each reader. Empty for all stored users.
  std::string path;
  int count = 10;
  bool dry_run = false;
};

// `lede newsletter`: prints one list for each reader, as JSON Lines. Fails if any is left without.
absl::Status PrintNewsletter(const NewsletterOptions& options);

}  // namespace lede
