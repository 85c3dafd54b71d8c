#include "formats/table_reader.h"

#include <csv.h>

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/checks.h"
#include "base/status.h"
#include "formats/text.h"

namespace lede {
namespace {

constexpr int kMaxLinesAboveHeader = 30;
constexpr size_t kMaxQuotedRowBytes = size_t{4} << 20;

bool IsBlank(absl::string_view text) { return absl::StripAsciiWhitespace(text).empty(); }

// libcsv, for text that has quote marks.
class QuotedCells {
 public:
  QuotedCells(char separator, std::vector<std::string>& cells) : cells_(cells) {
    cells_.clear();
    csv_init(&parser_, kStrict);
    csv_set_delim(&parser_, separator);
    csv_set_blk_size(&parser_, 1000);
    if (separator == '\t') csv_set_space_func(&parser_, [](unsigned char) { return 0; });
  }
  QuotedCells(const QuotedCells&) = delete;
  QuotedCells& operator=(const QuotedCells&) = delete;
  ~QuotedCells() { csv_free(&parser_); }

  // False at a quote mark that a CSV writer would not have written.
  bool ParseStrictly(absl::string_view text) { return Consume(text) == text.size(); }

  // Also takes a quote mark inside an unquoted cell, such as 5" disk, which can only be text.
  bool Parse(absl::string_view text) {
    for (text.remove_prefix(Consume(text)); !text.empty(); text.remove_prefix(Consume(text))) {
      if (parser_.quoted != 0) return false;
      csv_set_opts(&parser_, 0);
      Consume(text.substr(0, 1));
      csv_set_opts(&parser_, kStrict);
      text.remove_prefix(1);
    }
    return true;
  }

  // Ends the text. False if a quote is still open.
  bool Finish() { return csv_fini(&parser_, AddCell, EndRow, this) == 0; }

  bool row_ended() const { return row_ended_; }

 private:
  static constexpr unsigned char kStrict = CSV_STRICT | CSV_STRICT_FINI;

  static void AddCell(void* text, size_t size, void* self) {
    static_cast<QuotedCells*>(self)->cells_.emplace_back(static_cast<char*>(text), size);
  }
  static void EndRow(int, void* self) { static_cast<QuotedCells*>(self)->row_ended_ = true; }

  size_t Consume(absl::string_view text) {
    return csv_parse(&parser_, text.data(), text.size(), AddCell, EndRow, this);
  }

  csv_parser parser_{};
  std::vector<std::string>& cells_;
  bool row_ended_ = false;
};

}  // namespace

absl::StatusOr<TableReader> TableReader::Open(Input& input, TableOptions options) {
  TableReader reader(input, std::move(options));
  LEDE_RETURN_IF_ERROR(reader.FindHeader());
  return reader;
}

absl::Status TableReader::FindHeader() {
  std::vector<std::string> above;
  while (above.size() < kMaxLinesAboveHeader) {
    LEDE_ASSIGN_OR_RETURN(const absl::string_view line, NextLine());
    if (line.empty()) break;
    if (line.find_first_not_of(",; \t\r\n") == absl::string_view::npos) continue;
    TableRow row{line_, CheckUtf8(line)};
    if (row.status.ok() && !ChooseSeparator(line)) {
      above.push_back(absl::StrCat("line ", line_, ", ", Quote(absl::StripAsciiWhitespace(line))));
      continue;
    }
    if (row.status.ok()) LEDE_RETURN_IF_ERROR(SplitRow(line, row));
    if (!row.status.ok()) return Invalid("line ", row.line, ": ", row.status.message());
    for (const auto cell : row.cells) header_.emplace_back(absl::StripAsciiWhitespace(cell));
    for (const auto& text : above) {
      options_.note(absl::StrCat(text, ", is above the header and is left out"));
    }
    return absl::OkStatus();
  }
  if (above.empty()) return absl::OkStatus();
  return Invalid("found no header row: ", options_.header_advice, ". The file starts at ",
                 above.front());
}

bool TableReader::ChooseSeparator(absl::string_view line) {
  size_t most_cells = 0;
  for (const char separator : {',', '\t', ';'}) {
    const std::vector<absl::string_view> cells =
        absl::StrSplit(absl::StripTrailingAsciiWhitespace(line), separator);
    if (cells.size() > most_cells && std::ranges::any_of(cells, options_.is_key_column)) {
      most_cells = cells.size();
      separator_ = separator;
    }
  }
  return most_cells > 0;
}

// Databases and scripts write tabs with no quoting, and spreadsheets with it. The first line with
// a quote mark and the text after it tell which, so that one rule holds for the whole file.
absl::Status TableReader::ChooseQuoting(absl::string_view line) {
  options_.quoting = Quoting::kQuoted;
  if (separator_ != '\t' || header_.empty()) return absl::OkStatus();
  LEDE_ASSIGN_OR_RETURN(const absl::string_view ahead, input_->Peek());
  std::vector<std::string> cells;
  QuotedCells parser(separator_, cells);
  const bool well_formed = parser.ParseStrictly(line) && parser.ParseStrictly(ahead) &&
                           (ahead.size() == Input::kPeekBytes || parser.Finish());
  const auto has_doubled_quote = [](const auto& cell) { return absl::StrContains(cell, '"'); };
  if (std::ranges::any_of(cells, has_doubled_quote)) return absl::OkStatus();
  if (well_formed) {
    options_.note(absl::StrCat("from line ", line_, ", quote marks around a whole cell are taken ",
                               "off; if they are part of the text, pass --quoting none"));
  } else {
    options_.quoting = Quoting::kNone;
  }
  return absl::OkStatus();
}

absl::StatusOr<absl::string_view> TableReader::NextLine() {
  ++line_;
  if (returned_lines_.empty()) return input_->ReadLine();
  held_line_ = std::move(returned_lines_.front());
  returned_lines_.pop_front();
  return held_line_;
}

absl::Status TableReader::SplitRow(absl::string_view line, TableRow& row) {
  row.cells.clear();
  if (options_.quoting != Quoting::kNone && absl::StrContains(line, '"')) {
    if (options_.quoting == Quoting::kQuoted) return SplitQuotedRow(line, row);
    held_line_ = std::string(line);  // Looking ahead moves the input's buffer.
    LEDE_RETURN_IF_ERROR(ChooseQuoting(held_line_));
    return SplitRow(held_line_, row);
  }
  row.status = CheckUtf8(line);
  line = absl::StripSuffix(absl::StripSuffix(line, "\n"), "\r");
  for (const absl::string_view cell : absl::StrSplit(line, separator_)) {
    row.cells.push_back(separator_ == '\t' ? cell : absl::StripAsciiWhitespace(cell));
  }
  return absl::OkStatus();
}

absl::Status TableReader::SplitQuotedRow(absl::string_view line, TableRow& row) {
  // No line is returned twice, which keeps the work linear.
  const bool may_return_lines = returned_lines_.empty();
  QuotedCells parser(separator_, held_cells_);
  std::deque<std::string> later_lines;
  row.status = CheckUtf8(line);
  bool well_formed = parser.Parse(line);
  for (size_t bytes = 0; well_formed && !parser.row_ended(); bytes += line.size()) {
    LEDE_ASSIGN_OR_RETURN(line, NextLine());
    later_lines.emplace_back(line);
    row.status.Update(CheckUtf8(line));
    well_formed = line.empty() ? parser.Finish() : bytes < kMaxQuotedRowBytes && parser.Parse(line);
  }
  if (well_formed) {
    row.cells.assign(held_cells_.begin(), held_cells_.end());
    return absl::OkStatus();
  }
  if (may_return_lines) {
    returned_lines_ = std::move(later_lines);
    line_ = row.line;
  }
  row.status = Invalid("a cell opens with a quote mark but does not close with one",
                       line_ > row.line ? absl::StrCat(" by line ", line_) : "",
                       "; enclose the whole cell and double the quote marks inside it, or pass ",
                       "--quoting none if no cell is quoted");
  return absl::OkStatus();
}

absl::StatusOr<bool> TableReader::Next(TableRow& row) {
  do {
    LEDE_ASSIGN_OR_RETURN(const absl::string_view line, NextLine());
    if (line.empty()) return false;
    row.line = line_;
    LEDE_RETURN_IF_ERROR(SplitRow(line, row));
  } while (row.status.ok() && std::ranges::all_of(row.cells, IsBlank));
  if (row.status.ok() && row.cells.size() != header_.size()) {
    row.status =
        Invalid("the header has ", header_.size(), " cells and this row has ", row.cells.size(),
                row.cells.size() < header_.size()
                    ? "; give every column a cell, even an empty one"
                    : "; put quote marks around a cell that holds the separator");
  }
  return true;
}

}  // namespace lede
