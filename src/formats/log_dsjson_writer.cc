// Vowpal Wabbit's dsjson: a line for each time that a list was shown.

#include <algorithm>

#include "formats/json_objects.h"
#include "formats/log_codecs.h"

namespace lede {
namespace {

using Slots = std::vector<const v1::LoggedSlot*>;

class Writer final : public DecisionWriter {
 public:
  explicit Writer(Output& output) : output_(output) {}

  absl::Status Write(const v1::LoggedDecision& decision) override {
    actions_.assign(decision.candidate_ids().begin(), decision.candidate_ids().end());
    Slots seen;
    for (const v1::LoggedSlot& slot : decision.slots()) {
      seen.push_back(&slot);
      if (IndexOf(slot) == actions_.size()) actions_.emplace_back(slot.item_id());
    }
    for (int showing = 0;; ++showing) {
      std::erase_if(seen, [&](const auto* slot) { return slot->impressions() <= showing; });
      if (seen.empty()) return absl::OkStatus();
      LEDE_RETURN_IF_ERROR(output_.Write(Line(decision, seen, showing)));
    }
  }

 private:
  size_t IndexOf(const v1::LoggedSlot& slot) const {
    return std::ranges::find(actions_, absl::string_view(slot.item_id())) - actions_.begin();
  }

  const std::string& Line(const v1::LoggedDecision& decision, const Slots& seen, int showing) {
    const auto cost = [&](const v1::LoggedSlot& slot) { return slot.clicks() > showing ? -1 : 0; };
    const bool is_plain = decision.slots_size() == 1 && seen[0]->slot() == 1;
    json_.Clear().Open('{');
    // The parser attaches a plain label when "c" closes, and outcomes to slots that it has read.
    if (is_plain) {
      const size_t index = IndexOf(*seen[0]);
      json_.Key("_label_cost").Value(cost(*seen[0]));
      json_.Key("_label_probability").Value(seen[0]->probability());
      json_.Key("_label_Action").Value(index + 1).Key("_labelIndex").Value(index);
      json_.Key("a").Array(std::array{index + 1});
      json_.Key("p").Array(std::array{seen[0]->probability()});
    }
    if (decision.has_time()) json_.Text("Timestamp", FormatTimestamp(decision.time()));
    json_.Text("Version", "1").Text("EventId", decision.decision_id());
    if (decision.sample_share() < 1) json_.Key("pdrop").Value(1 - decision.sample_share());
    AppendLabels(decision, json_.Key("lede").Open('{'));
    json_.Close('}');
    AppendContext(decision, is_plain ? Slots() : seen);
    if (is_plain) return json_.Close('}').Line();
    json_.Key("_outcomes").Open('[');
    for (const v1::LoggedSlot* slot : seen) {
      json_.Open('{').Key("_label_cost").Value(cost(*slot));
      json_.Key("_a").Array(std::array{IndexOf(*slot)});
      json_.Key("_p").Array(std::array{slot->probability()}).Close('}');
    }
    return json_.Close(']').Close('}').Line();
  }

  void AppendContext(const v1::LoggedDecision& decision, const Slots& slots) {
    json_.Key("c").Open('{');
    AppendNamespace("Attributes", decision.attributes());
    AppendNamespace("Features", decision.features());
    if (!decision.user_factors().empty()) json_.Key("User").Array(decision.user_factors());
    json_.Key("_multi").Open('[');
    for (const absl::string_view id : actions_) {
      json_.Open('{').Key("i").Open('{').Key("id").Value(id).Close('}').Close('}');
    }
    json_.Close(']');
    if (!slots.empty()) json_.Key("_slots").Open('[');
    for (const v1::LoggedSlot* slot : slots) {
      json_.Open('{').Key("Slot").Open('{').Text("position", absl::StrCat(slot->slot()));
      json_.Close('}').Close('}');
    }
    if (!slots.empty()) json_.Close(']');
    json_.Close('}');
  }

  template <typename Map>
  void AppendNamespace(absl::string_view name, const Map& map) {
    if (map.empty()) return;
    json_.Key(name).Open('{');
    for (const auto* entry : SortedEntries(map)) {
      // A name such as _label would be taken for an instruction.
      const std::string& key = entry->first;
      json_.Key(key[0] == '_' || key[0] == kTextMark ? kTextMark + key : key).Value(entry->second);
    }
    json_.Close('}');
  }

  Output& output_;
  JsonText json_;
  std::vector<absl::string_view> actions_;
};

}  // namespace

std::unique_ptr<DecisionWriter> NewDsjsonWriter(Output& output) {
  return std::make_unique<Writer>(output);
}

}  // namespace lede
