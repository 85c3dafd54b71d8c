#pragma once

#include <cstddef>
#include <string>

#include "absl/strings/string_view.h"

namespace lede {

// The sections of a portal with English headlines, numbered from 0.
inline constexpr size_t kEnglishTopicCount = 6;
absl::string_view EnglishTopic(size_t topic);

// An invented headline for a topic's `number`th story. No two of 36 in a row are alike.
std::string EnglishHeadline(size_t topic, size_t number);

// A different word of lower-case letters for each number.
std::string MadeUpWord(size_t number);

}  // namespace lede
