// CSV in the columns of the Open Bandit Dataset, and any of lede's own.

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "base/checks.h"
#include "base/micros.h"
#include "formats/json_objects.h"
#include "formats/log_codecs.h"
#include "formats/table_reader.h"
#include "formats/text.h"

namespace lede {
namespace {

using Decision = v1::LoggedDecision;
using Slot = v1::LoggedSlot;
using Cell = absl::string_view;
using Setter = std::function<absl::Status(Cell, Decision&, Slot&)>;

struct Column {
  size_t index = 0;
  Setter set;
  bool is_shared = false;  // The same in all of a decision's rows.
};

template <typename Set>
Setter Number(double least, double most, bool is_whole, Set set) {
  return [=](Cell cell, Decision& decision, Slot& slot) {
    double number = 0;
    bool flag = false;
    // Up to 1, a comma cannot mark thousands.
    bool is_read =
        absl::SimpleAtod(cell, &number) ||
        (most == 1 && absl::SimpleAtod(absl::StrReplaceAll(cell, {{",", "."}}), &number));
    if (!is_read && is_whole && most == 1 && (is_read = absl::SimpleAtob(cell, &flag)))
      number = flag;
    if (is_read && number >= least && number <= most &&
        (!is_whole || number == std::trunc(number))) {
      set(number, decision, slot);
      return absl::OkStatus();
    }
    return Invalid(Quote(cell), " is not a ", is_whole ? "whole number" : "number like 0.25",
                   ", from ", least, " to ", most);
  };
}

template <typename Set>
Setter AnyNumber(Set set) {
  return Number(-1e30, 1e30, false, set);
}

Setter Text(std::string* (Decision::*field)()) {
  return [field](Cell cell, Decision& decision, Slot&) {
    *(decision.*field)() = Unmarked(cell);
    return absl::OkStatus();
  };
}

// The name that follows a prefix such as "user_feature_", however that is spelled.
std::optional<std::string> NameAfter(absl::string_view prefix, const std::string& heading) {
  if (heading.size() <= prefix.size()) return std::nullopt;
  const absl::string_view start = absl::string_view(heading).substr(0, prefix.size());
  if (NameKey(start) != NameKey(prefix)) return std::nullopt;
  return heading.substr(prefix.size());
}

std::optional<Column> NamedColumn(const std::string& heading) {
  if (const auto name = NameAfter("user_feature_", heading)) {
    return Column{.set =
                      [key = *name](Cell cell, Decision& decision, Slot&) {
                        (*decision.mutable_attributes())[key] = Unmarked(cell);
                        return absl::OkStatus();
                      },
                  .is_shared = true};
  }
  if (const auto name = NameAfter("feature_", heading)) {
    return Column{.set = AnyNumber([key = *name](double number, Decision& decision, Slot&) {
                    (*decision.mutable_features())[key] = number;
                  }),
                  .is_shared = true};
  }
  if (NameAfter("user_factor_", heading)) {
    return Column{.set = AnyNumber([](double number, Decision& decision, Slot&) {
                    decision.add_user_factors(static_cast<float>(number));
                  }),
                  .is_shared = true};
  }
  if (const auto name = NameAfter("count_", heading)) {
    return Column{.set = Number(0, 1e9, true, [key = *name](double number, Decision&, Slot& slot) {
                    (*slot.mutable_event_counts())[key] = static_cast<int>(number);
                  })};
  }
  if (const auto name = NameAfter("value_", heading)) {
    return Column{.set = AnyNumber([key = *name](double number, Decision&, Slot& slot) {
                    (*slot.mutable_event_values())[key] = number;
                  })};
  }
  return std::nullopt;
}

class Reader final : public DecisionReader {
 public:
  Reader(TableReader table, const DateOptions& dates) : table_(std::move(table)), dates_(dates) {}

  absl::Status Start() {
    const std::map<std::string, Column> fixed = FixedColumns();
    std::set<std::string> keys;
    for (size_t i = 0; i < table_.header().size(); ++i) {
      const std::string& heading = table_.header()[i];
      const std::string key = NameKey(heading);
      std::optional<Column> column = fixed.contains(key) ? fixed.at(key) : NamedColumn(heading);
      if (!column) continue;
      if (fixed.contains(key) && !keys.insert(key).second) {
        return Invalid("the header has ", Quote(heading), " twice; remove or rename one");
      }
      if (key == "decisionid") id_column_ = i;
      if (key == "click" || key == "itemid") required_.push_back(i);
      column->index = i;
      columns_.push_back(*std::move(column));
    }
    for (const char* name : {"item_id", "click", "propensity_score"}) {
      if (table_.header().empty() || keys.contains(NameKey(name))) continue;
      return Invalid("the header has no column ", name, "; it has ",
                     Quote(absl::StrJoin(table_.header(), ", ")));
    }
    return absl::OkStatus();
  }

 private:
  std::map<std::string, Column> FixedColumns() {
    const auto chance = [](auto set) { return Number(0, 1, false, set); };
    return {
        {"timestamp",
         {.set = [this](Cell cell, Decision& decision, Slot&) { return SetTime(cell, decision); },
          .is_shared = true}},
        {"candidateids",
         {.set = [this](Cell cell, Decision& decision,
                        Slot&) { return SetCandidates(cell, decision); }}},
        {"itemid",
         {.set =
              [](Cell cell, Decision&, Slot& slot) {
                slot.set_item_id(Unmarked(cell));
                return absl::OkStatus();
              }}},
        {"position",
         {.set = Number(1, kMaxSlots, true,
                        [](double number, Decision&, Slot& slot) {
                          slot.set_slot(static_cast<int>(number));
                        })}},
        {"click",
         {.set = Number(0, 1, true,
                        [](double number, Decision&, Slot& slot) {
                          slot.set_clicks(static_cast<int>(number));
                        })}},
        {"propensityscore", {.set = chance([](double number, Decision&, Slot& slot) {
                               slot.set_probability(number);
                             })}},
        {"ctr",
         {.set = chance([](double number, Decision&, Slot& slot) { slot.set_ctr(number); })}},
        {"sampleshare",
         {.set = chance(
              [](double number, Decision& decision, Slot&) { decision.set_sample_share(number); }),
          .is_shared = true}},
        {"decisionid", {.set = Text(&Decision::mutable_decision_id), .is_shared = true}},
        {"module", {.set = Text(&Decision::mutable_module), .is_shared = true}},
        {"experiment", {.set = Text(&Decision::mutable_experiment), .is_shared = true}},
        {"arm", {.set = Text(&Decision::mutable_arm), .is_shared = true}},
        {"userid", {.set = Text(&Decision::mutable_user_id), .is_shared = true}},
        {"sessionid", {.set = Text(&Decision::mutable_session_id), .is_shared = true}},
        {"contextitemid", {.set = Text(&Decision::mutable_context_item_id), .is_shared = true}}};
  }

  absl::Status SetTime(Cell cell, Decision& decision) const {
    LEDE_ASSIGN_OR_RETURN(const absl::Time time, ParseDate(cell, dates_));
    *decision.mutable_time() = ToTimestamp(absl::ToUnixMicros(time));
    return absl::OkStatus();
  }

  absl::Status SetCandidates(Cell cell, Decision& decision) try {
    decision.clear_candidate_ids();
    for (const std::string_view id :
         simdjson::dom::array(parser_.parse(cell.data(), cell.size()))) {
      decision.add_candidate_ids()->assign(id);
    }
    return absl::OkStatus();
  } catch (const simdjson::simdjson_error&) {
    return Invalid(Quote(cell), R"( is not a list like ["a","b"])");
  }

  // A decision is a row, and those that follow it with the same decision_id.
  absl::StatusOr<bool> Read(Decision& decision) override {
    for (std::string id;; is_held_ = false) {
      if (!is_held_) {
        LEDE_ASSIGN_OR_RETURN(is_held_, table_.Next(row_));
      }
      const bool is_first = decision.slots().empty();
      if (!is_held_) return !is_first;
      if (!is_first && row_.status.ok() && row_.cells[*id_column_] != id) return true;
      line_ = row_.line;
      LEDE_RETURN_IF_ERROR(AddRow(is_first, decision));
      if (is_first && id_column_) id = std::string(row_.cells[*id_column_]);
      if (!id.empty()) continue;
      is_held_ = false;
      return true;
    }
  }

  absl::Status AddRow(bool is_first, Decision& decision) {
    LEDE_RETURN_IF_ERROR(row_.status);
    for (const size_t index : required_) {
      if (row_.cells[index].empty()) return Invalid(Quote(table_.header()[index]), " is empty");
    }
    Slot& slot = *decision.add_slots();
    slot.set_impressions(1);
    for (const auto& [index, set, is_shared] : columns_) {
      if (row_.cells[index].empty() || (is_shared && !is_first)) continue;
      const absl::Status status = set(row_.cells[index], decision, slot);
      if (!status.ok()) return Invalid(Quote(table_.header()[index]), ": ", status.message());
    }
    if (is_first) return absl::OkStatus();
    Slot& before = *decision.mutable_slots(decision.slots_size() - 2);
    if (before.slot() == slot.slot() && before.item_id() == slot.item_id() &&
        slot.event_counts().empty() && slot.event_values().empty()) {
      before.set_impressions(before.impressions() + 1);
      before.set_clicks(before.clicks() + slot.clicks());
      decision.mutable_slots()->RemoveLast();
    }
    return absl::OkStatus();
  }

  TableReader table_;
  DateOptions dates_;
  std::vector<Column> columns_;
  std::vector<size_t> required_;
  std::optional<size_t> id_column_;
  TableRow row_;
  bool is_held_ = false;  // Whether row_ has yet to be used.
  simdjson::dom::parser parser_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<DecisionReader>> NewOpenBanditReader(Input& input,
                                                                    const DateOptions& dates) {
  LEDE_ASSIGN_OR_RETURN(
      TableReader table,
      TableReader::Open(input,
                        {.is_key_column = [](Cell cell) { return NameKey(cell) == "itemid"; },
                         .header_advice = "a log in CSV has the columns item_id, click and "
                                          "propensity_score",
                         .quoting = Quoting::kQuoted}));
  auto reader = std::make_unique<Reader>(std::move(table), dates);
  LEDE_RETURN_IF_ERROR(reader->Start());
  return reader;
}

}  // namespace lede
