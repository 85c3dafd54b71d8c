// CSV in the columns of the Open Bandit Dataset, with lede's own after them: a row an impression.

#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "base/status.h"
#include "formats/json_text.h"
#include "formats/log_codecs.h"
#include "formats/spool.h"

namespace lede {
namespace {

constexpr size_t kMaxNamedColumns = 2000;

void AppendText(std::string& row, absl::string_view text) {
  row += ',';
  if (text.empty()) return;
  const bool has_spaces = absl::StripAsciiWhitespace(text).size() != text.size();
  const bool is_quoted = has_spaces || text.find_first_of(",;\t\"\r\n") != absl::string_view::npos;
  if (is_quoted) row += '"';
  if (absl::ascii_isspace(text[0]) || absl::StrContains("=+-@'", text[0])) row += kTextMark;
  if (is_quoted) {
    absl::StrAppend(&row, absl::StrReplaceAll(text, {{"\"", "\"\""}}), "\"");
  } else {
    row.append(text.data(), text.size());
  }
}

template <typename Map>
void AppendNumberOf(std::string& row, const Map& map, const std::string& name) {
  row += ',';
  if (const auto entry = map.find(name); entry != map.end()) AppendNumber(row, entry->second);
}

// The header must name every attribute, so the decisions wait in a spool until all are known.
class Writer final : public DecisionWriter {
 public:
  explicit Writer(Output& output) : output_(output) {}

  absl::Status Write(const v1::LoggedDecision& decision) override {
    for (const auto& entry : decision.attributes()) attributes_.insert(entry.first);
    for (const auto& entry : decision.features()) features_.insert(entry.first);
    for (const v1::LoggedSlot& slot : decision.slots()) {
      for (const auto& entry : slot.event_counts()) counts_.insert(entry.first);
      for (const auto& entry : slot.event_values()) values_.insert(entry.first);
    }
    factor_count_ = std::max(factor_count_, decision.user_factors_size());
    if (attributes_.size() + features_.size() > kMaxNamedColumns) {
      return Invalid("the decisions have over ", kMaxNamedColumns, " names of attributes and ",
                     "features, each of which would be a column; use --format jsonl or dsjson");
    }
    return spool_.Append(decision);
  }

  absl::Status Finish() override {
    LEDE_RETURN_IF_ERROR(output_.Write(Header()));
    Spool::Reader reader(spool_);
    for (v1::LoggedDecision decision;;) {
      LEDE_ASSIGN_OR_RETURN(const bool found, reader.Next(decision));
      if (!found) return absl::OkStatus();
      LEDE_RETURN_IF_ERROR(WriteRows(decision));
    }
  }

 private:
  std::string Header() const {
    std::string row = ",timestamp,item_id,position,click,propensity_score";
    for (const std::string& name : attributes_) AppendText(row, "user_feature_" + name);
    for (const std::string& name : features_) AppendText(row, "feature_" + name);
    for (int i = 0; i < factor_count_; ++i) absl::StrAppend(&row, ",user_factor_", i);
    row += ",sample_share,decision_id,module,experiment,arm,user_id,session_id,context_item_id,ctr";
    row += ",variant_id,variant_probability";
    for (const std::string& name : counts_) AppendText(row, "count_" + name);
    for (const std::string& name : values_) AppendText(row, "value_" + name);
    return row + ",candidate_ids\n";
  }

  std::string SharedCells(const v1::LoggedDecision& decision) const {
    std::string cells;
    for (const std::string& name : attributes_) {
      const auto entry = decision.attributes().find(name);
      const bool is_there = entry != decision.attributes().end();
      AppendText(cells, is_there ? entry->second : "");
      if (is_there && entry->second.empty()) cells += kTextMark;
    }
    for (const std::string& name : features_) AppendNumberOf(cells, decision.features(), name);
    for (const float factor : decision.user_factors()) AppendNumber(cells += ',', factor);
    cells.append(factor_count_ - decision.user_factors_size(), ',');
    AppendNumber(cells += ',', decision.sample_share());
    for (const std::string* text :
         {&decision.decision_id(), &decision.module(), &decision.experiment(), &decision.arm(),
          &decision.user_id(), &decision.session_id(), &decision.context_item_id()}) {
      AppendText(cells, *text);
    }
    return cells;
  }

  // What holds once for a slot, or for the decision, is on its first row alone.
  absl::Status WriteRows(const v1::LoggedDecision& decision) {
    const std::string time = decision.has_time() ? FormatTimestamp(decision.time()) : "";
    const std::string shared = SharedCells(decision);
    absl::string_view candidates;
    if (!decision.candidate_ids().empty()) {
      candidates = json_.Clear().Array(decision.candidate_ids()).text();
    }
    for (const v1::LoggedSlot& slot : decision.slots()) {
      for (int showing = 0; showing < slot.impressions(); ++showing) {
        row_.clear();
        absl::StrAppend(&row_, row_count_++, ",", time);
        AppendText(row_, slot.item_id());
        absl::StrAppend(&row_, ",", slot.slot(), showing < slot.clicks() ? ",1," : ",0,");
        AppendNumber(row_, slot.probability());
        (row_ += shared) += ',';
        if (slot.has_ctr()) AppendNumber(row_, slot.ctr());
        AppendText(row_, slot.variant_id());
        row_ += ',';
        if (slot.has_variant_probability()) AppendNumber(row_, slot.variant_probability());
        const v1::LoggedSlot& once = showing == 0 ? slot : v1::LoggedSlot::default_instance();
        for (const std::string& name : counts_) AppendNumberOf(row_, once.event_counts(), name);
        for (const std::string& name : values_) AppendNumberOf(row_, once.event_values(), name);
        AppendText(row_, std::exchange(candidates, {}));
        LEDE_RETURN_IF_ERROR(output_.Write(row_ += '\n'));
      }
    }
    return absl::OkStatus();
  }

  Output& output_;
  Spool spool_;
  std::set<std::string> attributes_, features_, counts_, values_;
  int factor_count_ = 0;
  int64_t row_count_ = 0;
  std::string row_;
  JsonText json_;
};

}  // namespace

std::unique_ptr<DecisionWriter> NewOpenBanditWriter(Output& output) {
  return std::make_unique<Writer>(output);
}

}  // namespace lede
