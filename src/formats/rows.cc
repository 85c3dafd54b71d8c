#include "formats/rows.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "base/checks.h"
#include "base/status.h"
#include "formats/json_lines.h"

namespace lede {
namespace {

using google::protobuf::Message;

// One cell's way into one field.
struct Step {
  size_t column;
  const ColumnMap::Target* target;
};

absl::StatusOr<std::vector<Step>> PlanSteps(const std::vector<std::string>& header,
                                            const RowType& type, ColumnMap& columns) {
  std::vector<Step> steps;
  absl::flat_hash_map<std::string, size_t> column_of_field;
  for (size_t column = 0; column < header.size(); ++column) {
    LEDE_ASSIGN_OR_RETURN(const auto* targets, columns.TargetsOf(header[column]));
    for (const ColumnMap::Target& target : *targets) {
      const auto [first, is_first] = column_of_field.emplace(target.setter.name(), column);
      if (!is_first && !target.setter.is_list()) {
        return Invalid("columns ", Quote(header[first->second]), " and ", Quote(header[column]),
                       " both give ", first->first, "; rename one, or choose with --column ",
                       first->first, "=HEADER");
      }
      steps.push_back({column, &target});
    }
  }
  LEDE_RETURN_IF_ERROR(columns.CheckColumnsFound());
  const Message& constants = columns.constants();
  for (const std::string& field : type.required_fields) {
    if (!column_of_field.contains(field) &&
        !constants.GetReflection()->HasField(constants,
                                             constants.GetDescriptor()->FindFieldByName(field))) {
      return Invalid("no column gives ", field, "; pass --column ", field, "=HEADER, or --set ",
                     field, "=VALUE for every row");
    }
  }
  std::ranges::stable_sort(steps, {}, [](const Step& step) { return step.target->position; });
  return steps;
}

// Notes, once for each column, a value that may not be read as its author meant.
class Doubts {
 public:
  Doubts(const std::vector<std::string>& header, const std::vector<Step>& steps) {
    for (size_t column = 0; column < header.size(); ++column) {
      if (header[column].empty()) unnamed_.push_back(column);
    }
    for (const Step& step : steps) {
      if (step.target->setter.name() == "id") ids_.push_back(step.column);
      if (step.target->setter.splits_text()) text_lists_.push_back(step.column);
    }
  }

  void Check(const TableRow& row, RowSink& sink) {
    // Spreadsheets leave empty columns with no name, which are worth no note.
    std::erase_if(unnamed_, [&](size_t column) {
      if (row.cells[column].empty()) return false;
      sink.Note(absl::StrCat("column ", column + 1, " has a value on line ", row.line,
                             " but no name, and is left out; name it to keep it"));
      return true;
    });
    std::erase_if(ids_, [&](size_t column) {
      if (!absl::EqualsIgnoreCase(row.cells[column], "total")) return false;
      sink.Note(absl::StrCat("line ", row.line, " is imported, but looks like a row of totals"));
      return true;
    });
    std::erase_if(text_lists_, [&](size_t column) {
      const absl::string_view cell = row.cells[column];
      if (cell.find_first_of(",;") == absl::string_view::npos ||
          cell.find_first_of("|[") != absl::string_view::npos) {
        return false;
      }
      sink.Note(absl::StrCat(Quote(cell), " on line ", row.line,
                             " is read as one entry of a list; separate entries with |"));
      return true;
    });
  }

 private:
  std::vector<size_t> unnamed_;
  std::vector<size_t> ids_;
  std::vector<size_t> text_lists_;
};

absl::Status ReadTable(Input& input, const RowType& type, Quoting quoting, ColumnMap& columns,
                       RowSink& sink) {
  const std::string& key = type.required_fields.front();
  TableOptions options{
      .is_key_column = [&](absl::string_view header) { return columns.Feeds(header, key); },
      .header_advice = absl::StrCat("no column is named ", Quote(columns.HeaderOf(key)),
                                    "; add a header, or pass --column ", key, "=HEADER"),
      .quoting = quoting,
      .note = [&](absl::string_view text) { sink.Note(text); }};
  LEDE_ASSIGN_OR_RETURN(TableReader table, TableReader::Open(input, std::move(options)));
  if (table.header().empty()) return absl::OkStatus();
  LEDE_ASSIGN_OR_RETURN(const std::vector<Step> steps, PlanSteps(table.header(), type, columns));
  Doubts doubts(table.header(), steps);
  for (TableRow row;;) {
    LEDE_ASSIGN_OR_RETURN(const bool found, table.Next(row));
    if (!found) return absl::OkStatus();
    std::unique_ptr<Message> message(columns.constants().New());
    for (auto step = steps.begin(); step != steps.end() && row.status.ok(); ++step) {
      row.status = step->target->setter.SetCell(row.cells[step->column], *message);
    }
    if (!row.status.ok()) {
      LEDE_RETURN_IF_ERROR(sink.Refuse(row.line, row.status.message()));
      continue;
    }
    doubts.Check(row, sink);
    message->MergeFrom(columns.constants());
    LEDE_RETURN_IF_ERROR(sink.Accept(row.line, std::move(message)));
  }
}

// Past comments and Markdown's fences, which must not make JSON look like a table.
absl::string_view FirstData(absl::string_view text) {
  for (;;) {
    text = absl::StripLeadingAsciiWhitespace(text);
    if (text.empty() || !absl::StrContains("#/`", text.front())) return text;
    text.remove_prefix(std::min(text.find('\n'), text.size()));
  }
}

}  // namespace

absl::Status ReadRows(Input& input, const RowType& type, const RowOptions& options, RowSink& sink) {
  const Message& row = *type.batch->GetReflection()->GetMessageFactory()->GetPrototype(
      type.batch->GetDescriptor()->field(0)->message_type());
  LEDE_ASSIGN_OR_RETURN(ColumnMap columns, ColumnMap::Create(row, options, sink));
  LEDE_ASSIGN_OR_RETURN(absl::string_view start, input.Peek());
  start = FirstData(start);
  if (absl::StartsWith(start, "<")) {
    return Invalid("this is XML or HTML, not rows; for RSS or Atom, run lede import feed");
  }
  const bool is_array = absl::ConsumePrefix(&start, "[");
  if (!absl::StartsWith(absl::StripLeadingAsciiWhitespace(start), "{")) {
    return ReadTable(input, type, options.quoting, columns, sink);
  }
  if (is_array) {
    return Invalid("this is one JSON array, not an object on each line; convert it: jq -c '.[]'");
  }
  if (absl::StripTrailingAsciiWhitespace(start.substr(0, start.find('\n'))) == "{") {
    return Invalid("this JSON has an object spread over lines; put each on one line: jq -c .");
  }
  const bool renames_keys = !options.columns.empty() || !options.ignored.empty();
  return ReadJsonLines(input, renames_keys ? nullptr : type.batch, columns, sink);
}

}  // namespace lede
