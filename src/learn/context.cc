#include "learn/context.h"

#include <algorithm>
#include <vector>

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

}  // namespace

void BuildContext(const VisitFacts& facts, const ReaderTable& readers, const ModuleSettings& module,
                  int factor_count, stored::Context& context) {
  context.Clear();
  if (!module.uses_factors && !module.uses_named_features) return;
  thread_local stored::Profile profile;
  if (facts.user_id.empty()) {
    profile.Clear();
  } else {
    readers.GetProfile(facts.user_id, profile);
  }
  const auto& factors =
      facts.factors && !facts.factors->empty() ? *facts.factors : profile.factors();
  if (module.uses_factors && factors.size() == factor_count) *context.mutable_factors() = factors;
  if (!module.uses_named_features) return;
  VisitByName(facts.attributes, &profile.attributes(),
              [&](const std::string& name, const std::string& value) {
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
