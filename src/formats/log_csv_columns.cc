#include "formats/log_csv_columns.h"

#include <cmath>
#include <map>
#include <memory>

#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "base/checks.h"
#include "base/micros.h"
#include "formats/json_objects.h"
#include "formats/log_codecs.h"
#include "formats/text.h"

namespace lede {
namespace {

using Decision = v1::LoggedDecision;
using Slot = v1::LoggedSlot;
using Cell = absl::string_view;
using Setter = LogColumn::Setter;

struct Range {
  double least, most;
  bool is_whole;
};
constexpr Range kAny{-1e30, 1e30, false};
constexpr Range kChance{0, 1, false};

bool ReadNumber(Cell cell, const Range& range, double& number) {
  if (absl::SimpleAtod(cell, &number)) return true;
  if (range.most != 1) return false;
  if (bool flag = false; range.is_whole && absl::SimpleAtob(cell, &flag)) {
    number = flag ? 1 : 0;
    return true;
  }
  // Up to 1, a comma cannot mark thousands.
  return absl::SimpleAtod(absl::StrReplaceAll(cell, {{",", "."}}), &number);
}

template <typename Set>
Setter Number(Range range, Set set) {
  return [=](Cell cell, Decision& decision, Slot& slot) {
    double number = 0;
    if (ReadNumber(cell, range, number) && number >= range.least && number <= range.most &&
        (!range.is_whole || number == std::trunc(number))) {
      set(number, decision, slot);
      return absl::OkStatus();
    }
    return Invalid(Quote(cell), " is not a ", range.is_whole ? "whole number" : "number like 0.25",
                   ", from ", range.least, " to ", range.most);
  };
}

template <typename Value>
LogColumn OfSlot(Range range, void (Slot::*set)(Value)) {
  return {Number(range,
                 [set](double x, Decision&, Slot& slot) { (slot.*set)(static_cast<Value>(x)); })};
}

LogColumn Shared(Setter set) { return {std::move(set), true}; }

LogColumn Label(std::string* (Decision::*field)()) {
  return Shared([field](Cell cell, Decision& decision, Slot&) {
    *(decision.*field)() = Unmarked(cell);
    return absl::OkStatus();
  });
}

LogColumn Label(std::string* (Slot::*field)()) {
  return {[field](Cell cell, Decision&, Slot& slot) {
    *(slot.*field)() = Unmarked(cell);
    return absl::OkStatus();
  }};
}

void SetShare(double share, Decision& decision, Slot& /*slot*/) {
  decision.set_sample_share(share);
}

void AddFactor(double factor, Decision& decision, Slot& /*slot*/) {
  decision.add_user_factors(static_cast<float>(factor));
}

LogColumn Time(const DateOptions& dates) {
  return Shared([dates](Cell cell, Decision& decision, Slot&) {
    const absl::StatusOr<absl::Time> time = ParseDate(cell, dates);
    if (time.ok()) *decision.mutable_time() = ToTimestamp(absl::ToUnixMicros(*time));
    return time.status();
  });
}

LogColumn Candidates() {
  return {
      [parser = std::make_shared<simdjson::dom::parser>()](Cell cell, Decision& decision, Slot&) {
        decision.clear_candidate_ids();
        try {
          const simdjson::dom::array ids = parser->parse(cell.data(), cell.size());
          for (const std::string_view id : ids) decision.add_candidate_ids()->assign(id);
          return absl::OkStatus();
        } catch (const simdjson::simdjson_error&) {
          return Invalid(Quote(cell), R"( is not a list like ["a","b"])");
        }
      }};
}

// Those whose headings are a prefix and a name.
std::optional<LogColumn> NamedColumn(const std::string& heading) {
  std::string name;
  const auto starts = [&](const std::string& prefix) {
    name = heading.substr(std::min(prefix.size(), heading.size()));
    return !name.empty() && NameKey(heading.substr(0, prefix.size())) == NameKey(prefix);
  };
  if (starts("user_factor_")) return Shared(Number(kAny, AddFactor));
  if (starts("user_feature_")) {
    return Shared([name](Cell cell, Decision& decision, Slot&) {
      (*decision.mutable_attributes())[name] = Unmarked(cell);
      return absl::OkStatus();
    });
  }
  if (starts("feature_")) {
    return Shared(Number(kAny, [name](double x, Decision& decision, Slot&) {
      (*decision.mutable_features())[name] = x;
    }));
  }
  if (starts("count_")) {
    return LogColumn{Number({0, 1e9, true}, [name](double x, Decision&, Slot& slot) {
      (*slot.mutable_event_counts())[name] = static_cast<int>(x);
    })};
  }
  if (!starts("value_")) return std::nullopt;
  return LogColumn{Number(
      kAny, [name](double x, Decision&, Slot& slot) { (*slot.mutable_event_values())[name] = x; })};
}

}  // namespace

std::optional<LogColumn> LogColumnOf(const std::string& heading, const DateOptions& dates) {
  const std::map<std::string, LogColumn> fixed = {
      {"timestamp", Time(dates)},
      {"itemid", Label(&Slot::mutable_item_id)},
      {"variantid", Label(&Slot::mutable_variant_id)},
      {"variantprobability", OfSlot(kChance, &Slot::set_variant_probability)},
      {"position", OfSlot({1, kMaxSlots, true}, &Slot::set_slot)},
      {"click", OfSlot({0, 1, true}, &Slot::set_clicks)},
      {"propensityscore", OfSlot(kChance, &Slot::set_probability)},
      {"ctr", OfSlot(kChance, &Slot::set_ctr)},
      {"sampleshare", Shared(Number(kChance, SetShare))},
      {"decisionid", Label(&Decision::mutable_decision_id)},
      {"module", Label(&Decision::mutable_module)},
      {"experiment", Label(&Decision::mutable_experiment)},
      {"arm", Label(&Decision::mutable_arm)},
      {"userid", Label(&Decision::mutable_user_id)},
      {"sessionid", Label(&Decision::mutable_session_id)},
      {"contextitemid", Label(&Decision::mutable_context_item_id)},
      {"candidateids", Candidates()}};
  const auto found = fixed.find(NameKey(heading));
  if (found != fixed.end()) return found->second;
  std::optional<LogColumn> column = NamedColumn(heading);
  if (column) column->is_named = true;
  return column;
}

}  // namespace lede
