#pragma once

#include <algorithm>

#include "absl/strings/string_view.h"

namespace lede {

inline constexpr absl::string_view kImpression = "impression";
inline constexpr absl::string_view kClick = "click";
inline constexpr absl::string_view kRead = "read";
inline constexpr absl::string_view kDwell = "dwell";
inline constexpr absl::string_view kShare = "share";
inline constexpr absl::string_view kComment = "comment";
inline constexpr absl::string_view kLike = "like";
inline constexpr absl::string_view kDislike = "dislike";
inline constexpr absl::string_view kRevenue = "revenue";

inline constexpr absl::string_view kBuiltInEventTypes[] = {
    kImpression, kClick, kRead, kDwell, kShare, kComment, kLike, kDislike, kRevenue};

inline bool IsBuiltInEventType(absl::string_view type) {
  return std::ranges::count(kBuiltInEventTypes, type) > 0;
}

}  // namespace lede
