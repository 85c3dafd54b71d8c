// Vowpal Wabbit's dsjson, of contextual bandits (cb) and conditional ones (ccb).

#include <algorithm>
#include <deque>

#include "absl/strings/numbers.h"
#include "base/checks.h"
#include "base/hash.h"
#include "base/micros.h"
#include "formats/json_objects.h"
#include "formats/log_codecs.h"

namespace lede {
namespace {

using simdjson::dom::array;
using simdjson::dom::element;
using simdjson::dom::object;
using Result = simdjson::simdjson_result<element>;

bool Has(const Result& value) { return value.error() == simdjson::SUCCESS && !value.is_null(); }

// A list of one may be given as the value alone.
element First(element value) { return value.is_array() ? element(value.at(0)) : value; }

// Strings become attributes, and numbers features, as many as a request may have.
void Flatten(const std::string& name, element value, v1::LoggedDecision& decision) {
  const auto within = [&](absl::string_view part) {
    return name.empty() ? Unmarked(part) : absl::StrCat(name, ".", part);
  };
  if (value.is_object()) {
    for (const auto [key, inner] : object(value)) {
      if (!key.starts_with('_')) Flatten(within({key.data(), key.size()}), inner, decision);
    }
  } else if (value.is_array()) {
    int index = 0;
    for (const element inner : array(value)) {
      Flatten(inner.is_object() ? name : within(absl::StrCat(index++)), inner, decision);
    }
  } else if (value.is_string() && decision.attributes().size() < kMaxAttributes) {
    (*decision.mutable_attributes())[name] = std::string(TextOf(value));
  } else if ((value.is_number() || value.is_bool()) && decision.features().size() < kMaxNames) {
    (*decision.mutable_features())[name] = value.is_bool() ? bool(value) : double(value);
  }
}

// An action with no name is known by its features.
std::string IdOf(element action) {
  for (const Result& id : {action["_tag"], action["i"]["id"]}) {
    if (id.is_string()) return std::string(TextOf(id.value_unsafe()));
  }
  return absl::StrCat(absl::Hex(StableHash(simdjson::minify(action))));
}

class Reader final : public DecisionReader {
 public:
  Reader(Input& input, const DateOptions& dates) : objects_(input), dates_(dates) {}

 private:
  absl::StatusOr<bool> Read(v1::LoggedDecision& decision) override {
    while (parts_.empty()) {
      object fields;
      LEDE_ASSIGN_OR_RETURN(const bool found, objects_.Next(fields, line_));
      if (!found) return false;
      // Rewards that found no decision, and decisions that never took effect.
      if (Has(fields["RewardValue"]) || IsSet(fields["_skipLearn"])) continue;
      try {
        LEDE_RETURN_IF_ERROR(ReadLine(fields, decision));
      } catch (const simdjson::simdjson_error&) {
        return Invalid(reading_, " is missing or of the wrong type; is this dsjson, cb or ccb?");
      }
      if (!decision.slots().empty()) return true;
      decision.Clear();
    }
    decision = std::move(parts_.front());
    parts_.pop_front();
    return true;
  }

  static bool IsSet(const Result& flag) { return flag.is_bool() && bool(flag); }

  absl::Status ReadLine(object fields, v1::LoggedDecision& decision) {
    reading_ = "EventId, Timestamp or pdrop";
    if (Has(fields["EventId"])) decision.set_decision_id(std::string(TextOf(fields["EventId"])));
    if (Has(fields["Timestamp"])) {
      LEDE_ASSIGN_OR_RETURN(const absl::Time time, ParseDate(TextOf(fields["Timestamp"]), dates_));
      *decision.mutable_time() = ToTimestamp(absl::ToUnixMicros(time));
    }
    decision.set_sample_share(Has(fields["pdrop"]) ? 1 - double(fields["pdrop"]) : 1);
    if (decision.sample_share() <= 0) return Invalid("pdrop must be under 1");
    const bool is_ours = fields["lede"].is_object();
    if (is_ours && !ReadDecisionFields(fields["lede"], decision)) {
      return Invalid("\"lede\" is not as lede export wrote it");
    }
    reading_ = "c, or its _multi";
    const element context = fields["c"];
    for (const element action : array(context["_multi"])) decision.add_candidate_ids(IdOf(action));
    if (is_ours) {
      ReadOurContext(context, decision);
    } else {
      Flatten("", context, decision);
      TellApart(decision);
    }
    if (!Has(fields["_outcomes"])) {
      reading_ = "_labelIndex, _label_cost or _label_probability";
      const int64_t index = Has(fields["_labelIndex"]) ? int64_t(fields["_labelIndex"])
                                                       : int64_t(fields["_label_Action"]) - 1;
      return AddSlot(index, fields["_label_cost"], fields["_label_probability"], 1, decision);
    }
    reading_ = "_slots, or an outcome's _a, _p or _label_cost";
    return is_ours ? ReadOurSlots(context["_slots"], fields["_outcomes"], decision)
                   : SplitSlots(context["_slots"], fields["_outcomes"], decision);
  }

  static void ReadOurContext(element context, v1::LoggedDecision& decision) {
    for (const char* space : {"Attributes", "Features"}) {
      if (Has(context[space])) Flatten("", context[space], decision);
    }
    if (!Has(context["User"])) return;
    for (const double factor : array(context["User"])) {
      decision.add_user_factors(static_cast<float>(factor));
    }
  }

  // Two actions may have the same features.
  static void TellApart(v1::LoggedDecision& decision) {
    std::map<std::string, int> counts;
    for (std::string& id : *decision.mutable_candidate_ids()) {
      if (const int count = ++counts[id]; count > 1) absl::StrAppend(&id, "#", count);
    }
  }

  static absl::Status CheckAction(int64_t index, const v1::LoggedDecision& decision) {
    if (index >= 0 && index < decision.candidate_ids_size()) return absl::OkStatus();
    return Invalid("there is no action at index ", index, ": _multi has ",
                   decision.candidate_ids_size());
  }

  static absl::Status AddSlot(int64_t index, double cost, double probability, int number,
                              v1::LoggedDecision& decision) {
    LEDE_RETURN_IF_ERROR(CheckAction(index, decision));
    v1::LoggedSlot& slot = *decision.add_slots();
    slot.set_item_id(decision.candidate_ids(static_cast<int>(index)));
    slot.set_slot(number);
    slot.set_probability(probability);
    slot.set_impressions(1);
    slot.set_clicks(cost < 0 ? 1 : 0);
    if (cost != 0 && cost != -1) (*slot.mutable_event_values())[kRewardValue] = -cost;
    return CheckNumber("_label_cost", cost);
  }

  static absl::Status AddOutcome(element outcome, int number, v1::LoggedDecision& decision) {
    return AddSlot(First(outcome["_a"]), outcome["_label_cost"], First(outcome["_p"]), number,
                   decision);
  }

  static absl::Status ReadOurSlots(array slots, array outcomes, v1::LoggedDecision& decision) {
    for (const element outcome : outcomes) {
      int number = 0;
      const element position = slots.at(decision.slots_size())["Slot"]["position"];
      if (!absl::SimpleAtoi(TextOf(position), &number)) return Invalid("a position is no number");
      LEDE_RETURN_IF_ERROR(AddOutcome(outcome, number, decision));
    }
    return absl::OkStatus();
  }

  // Vowpal Wabbit's own probabilities are given the slots above, so each slot is a decision of its
  // own, among the actions that were left to it.
  absl::Status SplitSlots(array slots, array outcomes, v1::LoggedDecision& whole) {
    if (whole.decision_id().empty()) whole.set_decision_id(absl::StrCat("line ", line_));
    LEDE_RETURN_IF_ERROR(CheckCount("_outcomes", outcomes.size(), kMaxSlots));
    std::vector<bool> is_taken(whole.candidate_ids_size());
    size_t slot = 0;
    for (const element outcome : outcomes) {
      const Result included = slots.at(slot++)["_inc"];
      std::vector<bool> is_open(is_taken.size(), !Has(included));
      for (size_t i = 0; Has(included) && i < array(included).size(); ++i) {
        const int64_t index = included.at(i);
        LEDE_RETURN_IF_ERROR(CheckAction(index, whole));
        is_open[index] = true;
      }
      v1::LoggedDecision& part = parts_.emplace_back(whole);
      (*part.mutable_attributes())["slot"] = absl::StrCat(slot);
      LEDE_RETURN_IF_ERROR(AddOutcome(outcome, 1, part));
      part.clear_candidate_ids();
      for (int i = 0; i < whole.candidate_ids_size(); ++i) {
        if (is_open[i] && !is_taken[i]) part.add_candidate_ids(whole.candidate_ids(i));
      }
      is_taken[int64_t(First(outcome["_a"]))] = true;
    }
    return absl::OkStatus();
  }

  JsonObjects objects_;
  DateOptions dates_;
  const char* reading_ = "";
  std::deque<v1::LoggedDecision> parts_;
};

}  // namespace

std::unique_ptr<DecisionReader> NewDsjsonReader(Input& input, const DateOptions& dates) {
  return std::make_unique<Reader>(input, dates);
}

}  // namespace lede
