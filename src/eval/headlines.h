#pragma once

#include <cstddef>
#include <string>

#include "absl/strings/string_view.h"

namespace lede {

// The sections of the simulated portal, numbered from 0.
inline constexpr size_t kTopicCount = 6;
absl::string_view TopicName(size_t topic);

// An invented headline for a topic's `number`th story. No two of 36 in a row are alike.
std::string InventHeadline(size_t topic, size_t number);

}  // namespace lede
