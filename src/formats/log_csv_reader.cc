// CSV in the columns of the Open Bandit Dataset, and any of lede's own.

#include <set>

#include "base/checks.h"
#include "base/status.h"
#include "formats/log_codecs.h"
#include "formats/log_csv_columns.h"
#include "formats/table_reader.h"
#include "formats/text.h"

namespace lede {
namespace {

using Decision = v1::LoggedDecision;
using Slot = v1::LoggedSlot;
using Cell = absl::string_view;

class Reader final : public DecisionReader {
 public:
  explicit Reader(TableReader table) : table_(std::move(table)) {}

  absl::Status Start(const DateOptions& dates) {
    std::set<std::string> keys;
    for (size_t i = 0; i < table_.header().size(); ++i) {
      const std::string& heading = table_.header()[i];
      const std::string key = NameKey(heading);
      std::optional<LogColumn> column = LogColumnOf(heading, dates);
      if (!column) continue;
      // Names that follow a prefix may differ in case or punctuation alone.
      if (!keys.insert(column->is_named ? heading : key).second) {
        return Invalid("the header has ", Quote(heading), " twice; remove or rename one");
      }
      if (key == "decisionid") id_column_ = i;
      if (key == "click" || key == "itemid") required_.push_back(i);
      columns_.emplace_back(i, *std::move(column));
    }
    for (const char* name : {"item_id", "click", "propensity_score"}) {
      if (table_.header().empty() || keys.contains(NameKey(name))) continue;
      return Invalid("the header has no column ", name, "; it has ",
                     Quote(absl::StrJoin(table_.header(), ", ")));
    }
    return absl::OkStatus();
  }

 private:
  // A decision is a row, and those that follow it with the same decision_id.
  absl::StatusOr<bool> Read(Decision& decision) override {
    for (std::string id;; is_held_ = false) {
      if (!is_held_) {
        LEDE_ASSIGN_OR_RETURN(is_held_, table_.Next(row_));
      }
      const bool is_first = decision.slots().empty();
      if (!is_held_) return !is_first;
      if (!is_first && row_.status.ok() && row_.cells[id_column_] != id) return true;
      line_ = row_.line;
      LEDE_RETURN_IF_ERROR(AddRow(is_first, decision));
      if (is_first && id_column_ < row_.cells.size()) id = std::string(row_.cells[id_column_]);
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
    for (const auto& [index, column] : columns_) {
      if (row_.cells[index].empty() || (column.is_shared && !is_first)) continue;
      const absl::Status status = column.set(row_.cells[index], decision, slot);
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
  std::vector<std::pair<size_t, LogColumn>> columns_;
  std::vector<size_t> required_;
  size_t id_column_ = SIZE_MAX;
  TableRow row_;
  bool is_held_ = false;  // Whether row_ has yet to be used.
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
  auto reader = std::make_unique<Reader>(std::move(table));
  LEDE_RETURN_IF_ERROR(reader->Start(dates));
  return reader;
}

}  // namespace lede
