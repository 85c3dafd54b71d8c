#include "formats/json_lines.h"

#include <algorithm>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/status.h"
#include "formats/json.h"
#include "formats/text.h"

namespace lede {
namespace {

using google::protobuf::Message;
using google::protobuf::Value;

constexpr size_t kChunkBytes = size_t{64} << 10;

struct Line {
  int64_t number;
  std::string text;
};

// Empty at the end of the file.
absl::StatusOr<std::vector<Line>> ReadChunk(Input& input) {
  std::vector<Line> lines;
  for (size_t bytes = 0; bytes < kChunkBytes;) {
    LEDE_ASSIGN_OR_RETURN(absl::string_view text, input.ReadLine());
    if (text.empty()) break;
    text = absl::StripAsciiWhitespace(text);
    if (!text.empty()) lines.push_back({input.line(), std::string(text)});
    bytes += text.size();
  }
  return lines;
}

// Protobuf looks up every type afresh in each call, which costs more than a short row does.
// Gives no rows unless each line is one.
std::vector<std::unique_ptr<Message>> ParseTogether(const std::vector<Line>& lines,
                                                    const Message& prototype) {
  const auto* field = prototype.GetDescriptor()->field(0);
  std::string json = absl::StrCat("{\"", field->name(), "\":[");
  for (const Line& line : lines) {
    if (line.text.front() != '{' || line.text.back() != '}') return {};
    absl::StrAppend(&json, line.text, ",");
  }
  json.back() = ']';
  json += '}';
  const std::unique_ptr<Message> batch(prototype.New());
  const auto& reflection = *batch->GetReflection();
  if (!CheckUtf8(json).ok() || !ParseJson(json, *batch).ok() ||
      std::cmp_not_equal(reflection.FieldSize(*batch, field), lines.size())) {
    return {};
  }
  std::vector<std::unique_ptr<Message>> rows(lines.size());
  for (size_t i = rows.size(); i-- > 0;) rows[i].reset(reflection.ReleaseLast(batch.get(), field));
  return rows;
}

absl::StatusOr<std::unique_ptr<Message>> ParseByColumns(absl::string_view text,
                                                        ColumnMap& columns) {
  LEDE_RETURN_IF_ERROR(CheckUtf8(text));
  Value object;
  LEDE_RETURN_IF_ERROR(ParseJson(text, object));
  if (!object.has_struct_value()) return Invalid(R"(expected an object such as {"id": "a"})");
  struct Step {
    std::pair<int, absl::string_view> order;
    const FieldSetter* setter;
    const Value* value;
  };
  std::vector<Step> steps;
  for (const auto& [key, value] : object.struct_value().fields()) {
    LEDE_ASSIGN_OR_RETURN(const auto* targets, columns.TargetsOf(key));
    for (const auto& target : *targets) {
      steps.push_back({{target.position, key}, &target.setter, &value});
    }
  }
  // An object's keys come in no fixed order, and a file must read the same each time.
  std::ranges::sort(steps, {}, &Step::order);
  std::unique_ptr<Message> row(columns.constants().New());
  for (const Step& step : steps) LEDE_RETURN_IF_ERROR(step.setter->SetJson(*step.value, *row));
  return row;
}

}  // namespace

absl::Status ReadJsonLines(Input& input, const Message* batch, ColumnMap& columns, RowSink& sink) {
  for (;;) {
    LEDE_ASSIGN_OR_RETURN(const std::vector<Line> lines, ReadChunk(input));
    if (lines.empty()) return columns.CheckColumnsFound();
    std::vector<std::unique_ptr<Message>> rows;
    if (batch != nullptr) rows = ParseTogether(lines, *batch);
    for (size_t i = 0; i < lines.size(); ++i) {
      auto row = rows.empty() ? ParseByColumns(lines[i].text, columns) : std::move(rows[i]);
      if (!row.ok()) {
        LEDE_RETURN_IF_ERROR(sink.Refuse(lines[i].number, row.status().message()));
        continue;
      }
      (*row)->MergeFrom(columns.constants());
      LEDE_RETURN_IF_ERROR(sink.Accept(lines[i].number, *std::move(row)));
    }
  }
}

}  // namespace lede
