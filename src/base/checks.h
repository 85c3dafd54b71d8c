#pragma once

#include <cstddef>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/str_join.h"
#include "absl/strings/string_view.h"
#include "google/protobuf/map.h"
#include "google/protobuf/repeated_field.h"

// The limits on input, and checks whose errors name the field and the fix.
namespace lede {

using Attributes = google::protobuf::Map<std::string, std::string>;
using Strings = google::protobuf::RepeatedPtrField<std::string>;

inline constexpr size_t kMaxIdBytes = 256;
inline constexpr size_t kMaxAttributes = 64;
inline constexpr size_t kMaxAttributeValueBytes = 4096;
inline constexpr size_t kMaxNames = 256;  // Of topics, pools, features, factors or modules.
inline constexpr size_t kMaxEntries = 10'000;
inline constexpr int kMaxSlots = 1000;
inline constexpr int kMaxVariants = 16;

// The start of a caller's text, cut between characters.
absl::string_view Truncate(absl::string_view text, size_t max_bytes);

// A caller's text as it appears in a message: in quotes, escaped and short.
std::string Quote(absl::string_view text);

// The keys of a map, as a message lists them.
template <typename Map>
std::string JoinKeys(const Map& map) {
  return absl::StrJoin(map, ", ", [](std::string* out, const auto& entry) { *out += entry.first; });
}

absl::Status CheckCount(absl::string_view field, size_t count, size_t limit);
absl::Status CheckOptionalId(absl::string_view field, absl::string_view id);
absl::Status CheckId(absl::string_view field, absl::string_view id);
absl::Status CheckIds(absl::string_view field, const Strings& ids, size_t limit);
absl::Status CheckAttributes(absl::string_view field, const Attributes& attributes);
absl::Status CheckNumber(absl::string_view field, double number);
absl::Status CheckFeatures(const google::protobuf::Map<std::string, double>& features);
// An empty vector is fine. `setting` is the config's name for the width.
absl::Status CheckVector(absl::string_view field,
                         const google::protobuf::RepeatedField<float>& vector, int width,
                         absl::string_view setting = "factor_count");

}  // namespace lede
