// A LoggedDecision on each line, in Protobuf's JSON.

#include <utility>

#include "absl/strings/numbers.h"
#include "absl/time/time.h"
#include "base/checks.h"
#include "base/micros.h"
#include "formats/json.h"
#include "formats/json_objects.h"
#include "formats/log_codecs.h"

namespace lede {
namespace {

using simdjson::dom::array;
using simdjson::dom::element;
using simdjson::dom::object;

int32_t CountOf(element value) {
  const int64_t count = value;
  if (!std::in_range<int32_t>(count)) throw simdjson::simdjson_error(simdjson::NUMBER_OUT_OF_RANGE);
  return static_cast<int32_t>(count);
}

void Assign(element value, std::string& text) { text.assign(std::string_view(value)); }
void Assign(element value, double& number) { number = value; }
void Assign(element value, int32_t& count) { count = CountOf(value); }

template <typename Map>
void ReadMap(object entries, Map& map) {
  for (const auto [name, value] : entries) Assign(value, map[std::string(name)]);
}

// NOLINTBEGIN(readability-braces-around-statements): a table of fields.
// clang-format off
bool ReadSlot(object fields, v1::LoggedSlot& slot) {
  for (const auto [name, value] : fields) {
    if (name == "item_id") Assign(value, *slot.mutable_item_id());
    else if (name == "slot") slot.set_slot(CountOf(value));
    else if (name == "probability") slot.set_probability(value);
    else if (name == "ctr") slot.set_ctr(value);
    else if (name == "impressions") slot.set_impressions(CountOf(value));
    else if (name == "clicks") slot.set_clicks(CountOf(value));
    else if (name == "variant_id") Assign(value, *slot.mutable_variant_id());
    else if (name == "variant_probability") slot.set_variant_probability(value);
    else if (name == "event_counts") ReadMap(value, *slot.mutable_event_counts());
    else if (name == "event_values") ReadMap(value, *slot.mutable_event_values());
    else return false;
  }
  return true;
}

bool ReadPlainField(std::string_view name, element value, v1::LoggedDecision& decision) {
  if (name == "decision_id") Assign(value, *decision.mutable_decision_id());
  else if (name == "module") Assign(value, *decision.mutable_module());
  else if (name == "experiment") Assign(value, *decision.mutable_experiment());
  else if (name == "arm") Assign(value, *decision.mutable_arm());
  else if (name == "user_id") Assign(value, *decision.mutable_user_id());
  else if (name == "session_id") Assign(value, *decision.mutable_session_id());
  else if (name == "context_item_id") Assign(value, *decision.mutable_context_item_id());
  else if (name == "attributes") ReadMap(value, *decision.mutable_attributes());
  else if (name == "features") ReadMap(value, *decision.mutable_features());
  else if (name == "awaits_impressions") decision.set_awaits_impressions(value);
  else if (name == "cacheable") decision.set_cacheable(value);
  else if (name == "sample_share") decision.set_sample_share(value);
  else return false;
  return true;
}
// clang-format on
// NOLINTEND(readability-braces-around-statements)

template <typename Map>
void AppendMap(absl::string_view name, const Map& map, JsonText& json) {
  if (map.empty()) return;
  json.Key(name).Open('{');
  for (const auto* entry : SortedEntries(map)) json.Key(entry->first).Value(entry->second);
  json.Close('}');
}

class Reader final : public DecisionReader {
 public:
  explicit Reader(Input& input) : objects_(input) {}

 private:
  absl::StatusOr<bool> Read(v1::LoggedDecision& decision) override {
    object fields;
    LEDE_ASSIGN_OR_RETURN(const bool found, objects_.Next(fields, line_));
    if (!found || ReadDecisionFields(fields, decision)) return found;
    // Protobuf's parser is far slower, but knows every spelling, and names the field at fault.
    LEDE_RETURN_IF_ERROR(ParseJson(objects_.text(), decision));
    for (const v1::LoggedSlot& slot : decision.slots()) {
      for (const auto& entry : slot.event_values()) {
        LEDE_RETURN_IF_ERROR(CheckNumber("event_values", entry.second));
      }
    }
    return true;
  }

  JsonObjects objects_;
};

class Writer final : public DecisionWriter {
 public:
  explicit Writer(Output& output) : output_(output) {}

  absl::Status Write(const v1::LoggedDecision& decision) override {
    json_.Clear().Open('{').Text("decision_id", decision.decision_id());
    if (decision.has_time()) json_.Text("time", FormatTimestamp(decision.time()));
    AppendLabels(decision, json_);
    if (!decision.user_factors().empty()) json_.Key("user_factors").Array(decision.user_factors());
    AppendMap("attributes", decision.attributes(), json_);
    AppendMap("features", decision.features(), json_);
    json_.Key("slots").Open('[');
    for (const v1::LoggedSlot& slot : decision.slots()) {
      json_.Open('{').Text("item_id", slot.item_id()).Key("slot").Value(slot.slot());
      if (slot.has_probability()) json_.Key("probability").Value(slot.probability());
      if (slot.has_ctr()) json_.Key("ctr").Value(slot.ctr());
      json_.Text("variant_id", slot.variant_id());
      if (slot.has_variant_probability())
        json_.Key("variant_probability").Value(slot.variant_probability());
      json_.Key("impressions").Value(slot.impressions()).Key("clicks").Value(slot.clicks());
      AppendMap("event_counts", slot.event_counts(), json_);
      AppendMap("event_values", slot.event_values(), json_);
      json_.Close('}');
    }
    json_.Close(']');
    if (decision.sample_share() != 0) json_.Key("sample_share").Value(decision.sample_share());
    if (!decision.candidate_ids().empty()) {
      json_.Key("candidate_ids").Array(decision.candidate_ids());
    }
    return output_.Write(json_.Close('}').Line());
  }

 private:
  Output& output_;
  JsonText json_;
};

}  // namespace

void AppendLabels(const v1::LoggedDecision& decision, JsonText& json) {
  // A number of 64 bits is a string, since most readers of JSON would round it.
  if (decision.number() != 0) json.Text("number", absl::StrCat(decision.number()));
  json.Text("module", decision.module()).Text("experiment", decision.experiment());
  json.Text("arm", decision.arm()).Text("user_id", decision.user_id());
  json.Text("session_id", decision.session_id());
  json.Text("context_item_id", decision.context_item_id());
  if (decision.awaits_impressions()) json.Key("awaits_impressions").Value(true);
  if (decision.cacheable()) json.Key("cacheable").Value(true);
}

bool ReadDecisionFields(object fields, v1::LoggedDecision& decision) try {
  for (const auto [name, value] : fields) {
    if (name == "slots") {
      for (const object slot : array(value)) {
        if (!ReadSlot(slot, *decision.add_slots())) return false;
      }
    } else if (name == "candidate_ids") {
      for (const element id : array(value)) Assign(id, *decision.add_candidate_ids());
    } else if (name == "user_factors") {
      for (const double factor : array(value)) {
        decision.add_user_factors(static_cast<float>(factor));
      }
    } else if (name == "number") {
      uint64_t number = 0;
      if (!absl::SimpleAtoi(TextOf(value), &number)) return false;
      decision.set_number(number);
    } else if (name == "time") {
      const absl::StatusOr<absl::Time> time = ParseDate(TextOf(value));
      if (!time.ok()) return false;
      *decision.mutable_time() = ToTimestamp(absl::ToUnixMicros(*time));
    } else if (!ReadPlainField(name, value, decision)) {
      return false;
    }
  }
  return true;
} catch (const simdjson::simdjson_error&) {
  return false;
}

std::unique_ptr<DecisionReader> NewJsonLinesReader(Input& input) {
  return std::make_unique<Reader>(input);
}

std::unique_ptr<DecisionWriter> NewJsonLinesWriter(Output& output) {
  return std::make_unique<Writer>(output);
}

}  // namespace lede
