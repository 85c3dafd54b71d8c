#pragma once

#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "base/hash.h"

// A page token holds the items of the pages so far, so any node can serve the next at any time.
namespace lede {

// Empty if there are too many items.
std::string PageTokenOf(std::span<const ItemKey> shown);

// Appends a token's items. An empty token has none.
absl::Status ReadPageToken(absl::string_view token, std::vector<ItemKey>& shown);

}  // namespace lede
