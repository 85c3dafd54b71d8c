#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "formats/input.h"

namespace lede {

// Whether quote marks enclose cells, or are text.
enum class Quoting : uint8_t {
  // They enclose cells, unless the file has tabs and its first quote marks cannot be read so.
  kAuto,
  kQuoted,
  kNone,
};

struct TableOptions {
  // The header is the first row with a cell that passes this test. It also settles the separator.
  std::function<bool(absl::string_view)> is_key_column;
  // Follows "found no header row: " in the error.
  std::string header_advice;
  Quoting quoting = Quoting::kAuto;
  // Hears of lines passed over and choices made.
  std::function<void(absl::string_view)> note = [](absl::string_view) {};
};

struct TableRow {
  // Where the row starts.
  int64_t line = 0;
  // Why the row is unreadable. Later rows are not affected.
  absl::Status status;
  // One per column if the status is OK. Valid until the next row is read.
  std::vector<absl::string_view> cells;
};

// Streams UTF-8 rows separated by commas, semicolons or tabs, passing over blank ones. Spaces
// around an unquoted cell are dropped, except between tabs.
class TableReader {
 public:
  // Reads as far as the header. A file with no text has no columns and no rows.
  static absl::StatusOr<TableReader> Open(Input& input, TableOptions options);

  const std::vector<std::string>& header() const { return header_; }

  // False at the end of the file. An error means that nothing more can be read.
  absl::StatusOr<bool> Next(TableRow& row);

 private:
  TableReader(Input& input, TableOptions options) : input_(&input), options_(std::move(options)) {}

  absl::Status FindHeader();
  bool ChooseSeparator(absl::string_view line);
  absl::Status ChooseQuoting(absl::string_view line);
  absl::StatusOr<absl::string_view> NextLine();
  absl::Status SplitRow(absl::string_view line, TableRow& row);
  absl::Status SplitQuotedRow(absl::string_view line, TableRow& row);

  Input* input_;
  TableOptions options_;
  char separator_ = ',';
  std::vector<std::string> header_;
  int64_t line_ = 0;
  // Lines that an unclosed quote took, to be read again as rows of their own.
  std::deque<std::string> returned_lines_;
  std::string held_line_;
  std::vector<std::string> held_cells_;
};

}  // namespace lede
