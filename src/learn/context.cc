#include "learn/context.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/as_span.h"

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

void AddBreakdowns(const Strings& names, const Attributes* over, const Attributes& under,
                   stored::Context& context) {
  if ((!over || over->empty()) && under.empty()) return;
  for (const std::string& name : names) {
    const Attributes& source = over && over->contains(name) ? *over : under;
    if (!source.contains(name) || std::ranges::count(context.attribute_names(), name) > 0) continue;
    context.add_breakdown_names(name);
    context.add_breakdown_values(source.at(name));
  }
}

const google::protobuf::RepeatedField<float>& FactorsOf(const VisitFacts& facts,
                                                        const stored::Reader& profile) {
  return facts.factors && !facts.factors->empty() ? *facts.factors : profile.factors();
}

// Gives the context the reader's vector. Returns the visit's attributes, with their segment.
const Attributes* ApplyTrained(const LoadedModel& trained, const VisitFacts& facts,
                               const stored::Reader& profile, bool uses_factors,
                               stored::Context& context) {
  const TrainedModel& model = trained.model();
  if (!uses_factors && !model.has_segments()) return facts.attributes;
  const ReaderFacts reader{
      trained.FindUser(facts.user_id), facts.history,  facts.attributes,
      &profile.attributes(),           facts.features, AsSpan(FactorsOf(facts, profile))};
  std::array<float, kMaxNames> room;
  std::span<float> vector(room.data(), model.width());
  if (vector.empty() || !model.ReaderVector(reader, vector)) vector = {};
  if (uses_factors && model.width() > 0) {
    context.mutable_factors()->Add(vector.begin(), vector.end());
    context.set_trained_version(trained.version());
  }
  const absl::string_view segment = model.has_segments() ? model.SegmentOf(reader, vector) : "";
  if (segment.empty()) return facts.attributes;
  thread_local Attributes attributes;
  attributes.clear();
  if (facts.attributes) attributes = *facts.attributes;
  // Another version's segment of the same name may hold other readers.
  attributes["segment"] = absl::StrCat(segment, "@", trained.version());
  return &attributes;
}

}  // namespace

const Attributes* BuildContext(const VisitFacts& facts, const stored::Reader& profile,
                               const ModuleSettings& module, const LoadedModel* trained,
                               const v1::Config& config, stored::Context& context) {
  const Strings& segments = module.config.model().segments();
  context.Clear();
  const Attributes* attributes =
      trained ? ApplyTrained(*trained, facts, profile, module.uses_factors, context)
              : facts.attributes;
  if (module.uses_factors && !(trained && trained->model().width() > 0)) {
    const auto& factors = FactorsOf(facts, profile);
    if (factors.size() == config.factor_count()) *context.mutable_factors() = factors;
    if (profile.has_shift() && &factors == &profile.factors())
      *context.mutable_shift() = profile.shift();
  }
  AddSegments(segments, attributes, profile.attributes(), context);
  if (!module.uses_named_features) {
    AddBreakdowns(config.breakdowns(), attributes, profile.attributes(), context);
    return attributes;
  }
  VisitByName(attributes, &profile.attributes(),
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
  return attributes;
}

}  // namespace lede
