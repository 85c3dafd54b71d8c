#include "insight/slices.h"

#include <algorithm>

#include "absl/strings/strip.h"
#include "base/checks.h"
#include "lede/stored/journal.pb.h"

namespace lede::insight {
namespace {

constexpr size_t kMaxValueBytes = 128;

// A trained segment keeps its slice from one version of the model to the next.
absl::string_view WithoutVersion(absl::string_view segment) {
  const size_t at = segment.find_last_not_of("0123456789");
  const bool has_version = at != segment.npos && at + 1 < segment.size() && segment[at] == '@';
  return has_version ? segment.substr(0, at) : segment;
}

}  // namespace

Slice Slice::Of(absl::string_view attribute, absl::string_view value) {
  if (attribute == "segment") value = WithoutVersion(value);
  return {attribute, Truncate(value, kMaxValueBytes)};
}

Slices SlicesOf(const stored::Context& context, const Breakdowns& breakdowns) {
  Slices slices;
  const auto add = [&](const std::string& name, absl::string_view value) {
    if (!value.empty() && std::ranges::find(breakdowns, name) != breakdowns.end())
      slices.push_back(Slice::Of(name, value));
  };
  // A model's segments come first, each as its whole path.
  absl::string_view path;
  bool is_level = true;
  for (int i = 0; i < context.attribute_names_size(); ++i) {
    const absl::string_view whole = context.attribute_values(i);
    absl::string_view last = whole;
    is_level = is_level && absl::ConsumePrefix(&last, path) && absl::ConsumePrefix(&last, "/");
    path = whole;
    add(context.attribute_names(i), is_level ? last : whole);
  }
  for (int i = 0; i < context.breakdown_names_size(); ++i)
    add(context.breakdown_names(i), context.breakdown_values(i));
  return slices;
}

}  // namespace lede::insight
