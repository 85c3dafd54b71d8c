#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace lede {

struct Download {
  // False, with no body, if the server says that nothing has changed.
  bool is_changed = true;
  std::string body;
  // After redirects, and without secrets.
  std::string url;
  // Headers that ask for the next download only if it differs from this one.
  std::vector<std::string> conditions;
};

// Gets an http or https URL, within a minute and Input::kMaxWholeBytes. Errors do not name it.
absl::StatusOr<Download> Fetch(const std::string& url, const std::vector<std::string>& conditions);

// For messages: a URL without its password or query, which may hold a key.
std::string WithoutSecrets(const std::string& url);

}  // namespace lede
