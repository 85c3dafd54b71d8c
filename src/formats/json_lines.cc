#include "formats/json_lines.h"

#include <algorithm>
#include <deque>
#include <future>
#include <memory>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "base/status.h"
#include "formats/json.h"
#include "formats/text.h"

namespace lede {
namespace {

using google::protobuf::Message;
using google::protobuf::Value;

constexpr size_t kChunkBytes = size_t{256} << 10;
constexpr unsigned kMaxThreads = 8;

struct Line {
  int64_t number;
  std::string text;
};

// Has either a row or a value for each line.
struct Chunk {
  std::vector<Line> lines;
  std::vector<std::unique_ptr<Message>> rows;
  std::vector<absl::StatusOr<Value>> values;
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

Chunk ParseChunk(std::vector<Line> lines, const Message* batch) {
  Chunk chunk{std::move(lines)};
  if (batch != nullptr) chunk.rows = ParseTogether(chunk.lines, *batch);
  if (!chunk.rows.empty()) return chunk;
  for (const Line& line : chunk.lines) {
    Value value;
    absl::Status status = CheckUtf8(line.text);
    if (status.ok()) status = ParseJson(line.text, value);
    chunk.values.push_back(status.ok() ? absl::StatusOr<Value>(std::move(value)) : status);
  }
  return chunk;
}

absl::StatusOr<std::unique_ptr<Message>> MapKeys(const absl::StatusOr<Value>& parsed,
                                                 ColumnMap& columns) {
  LEDE_RETURN_IF_ERROR(parsed.status());
  const Value& object = *parsed;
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

absl::Status Deliver(Chunk chunk, ColumnMap& columns, RowSink& sink) {
  for (size_t i = 0; i < chunk.lines.size(); ++i) {
    const int64_t line = chunk.lines[i].number;
    auto row = chunk.rows.empty() ? MapKeys(chunk.values[i], columns) : std::move(chunk.rows[i]);
    if (row.ok()) (*row)->MergeFrom(columns.constants());
    LEDE_RETURN_IF_ERROR(row.ok() ? sink.Accept(line, *std::move(row))
                                  : sink.Refuse(line, row.status().message()));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status ReadJsonLines(Input& input, const Message* batch, ColumnMap& columns, RowSink& sink) {
  // Protobuf's JSON parser is slower than the daemon, so several chunks are parsed at once.
  const size_t max_ahead = std::min(std::thread::hardware_concurrency(), kMaxThreads);
  std::deque<std::future<Chunk>> ahead;
  for (;;) {
    absl::StatusOr<std::vector<Line>> lines = ReadChunk(input);
    const bool ended = !lines.ok() || lines->empty();
    if (!ended) {
      ahead.push_back(std::async(std::launch::async, ParseChunk, std::exchange(*lines, {}), batch));
    }
    for (; ahead.size() > (ended ? 0 : max_ahead); ahead.pop_front()) {
      LEDE_RETURN_IF_ERROR(Deliver(ahead.front().get(), columns, sink));
    }
    if (ended) return lines.ok() ? columns.CheckColumnsFound() : lines.status();
  }
}

}  // namespace lede
