#include "learn/context.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"

namespace lede {
namespace {

// Visits the entries of up to two maps by name. Of two with one name, only that of `over`.
template <typename Map, typename Visit>
void VisitByName(const Map* over, const Map* under, const Visit& visit) {
  thread_local std::vector<const typename Map::value_type*> entries;
  entries.clear();
  if (over) {
    for (const auto& entry : *over) entries.push_back(&entry);
  }
  if (under) {
    for (const auto& entry : *under) {
      if (!over || !over->contains(entry.first)) entries.push_back(&entry);
    }
  }
  std::sort(entries.begin(), entries.end(), [](auto* a, auto* b) { return a->first < b->first; });
  for (const auto* entry : entries) visit(entry->first, entry->second);
}

// Each level's value becomes its whole path, so that two regions' Springfields stay apart. A level
// below a missing one is dropped.
void AddSegments(const Strings& levels, const Attributes* over, const Attributes& under,
                 stored::Context& context) {
  std::string path;
  for (const std::string& name : levels) {
    const Attributes& source = over && over->contains(name) ? *over : under;
    if (!source.contains(name)) return;
    absl::StrAppend(&path, "/", source.at(name));
    context.add_attribute_names(name);
    context.add_attribute_values(path);
  }
}

}  // namespace

void BuildContext(const VisitFacts& facts, const stored::Reader& profile,
                  const ModuleSettings& module, int factor_count, stored::Context& context) {
  const Strings& segments = module.config.model().segments();
  context.Clear();
  if (module.uses_factors) {
    const bool overrides = facts.factors && !facts.factors->empty();
    const auto& factors = overrides ? *facts.factors : profile.factors();
    if (factors.size() == factor_count) *context.mutable_factors() = factors;
    if (profile.has_shift() && !overrides) *context.mutable_shift() = profile.shift();
  }
  AddSegments(segments, facts.attributes, profile.attributes(), context);
  if (!module.uses_named_features) return;
  VisitByName(facts.attributes, &profile.attributes(),
              [&](const std::string& name, const std::string& value) {
                if (std::find(segments.begin(), segments.end(), name) != segments.end()) return;
                context.add_attribute_names(name);
                context.add_attribute_values(value);
              });
  VisitByName(facts.features, decltype(facts.features){},
              [&](const std::string& name, double value) {
                context.add_feature_names(name);
                context.add_feature_values(static_cast<float>(value));
              });
}

}  // namespace lede
