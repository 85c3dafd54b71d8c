#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"
#include "cli/progress_bar.h"
#include "formats/input.h"

namespace lede {

enum class RowOutcome : uint8_t { kAccepted, kDuplicate, kStale, kRefused };

// Tells the user how an import is going, on standard error, and counts what became of its rows.
class ImportReport {
 public:
  // Beyond `max_listed`, refused rows are only counted. Zero is no limit.
  ImportReport(std::string file_name, const Input& input, int64_t max_listed)
      : file_name_(std::move(file_name)), input_(input), max_listed_(max_listed) {}

  // `reason` is printed for a refused row.
  void Record(int64_t line, RowOutcome outcome, absl::string_view reason);
  void Note(absl::string_view text);
  void ShowProgress() { bar_.Update(rows_, input_.share_read()); }

  // Erases the bar. Gives such as "3 items imported, 1 refused".
  std::string Finish(absl::string_view noun, absl::string_view verb);

  // Its line and reason, or empty if no row was refused.
  const std::string& first_refusal() const { return first_refusal_; }
  int64_t rows() const { return rows_; }
  int64_t last_line() const { return last_line_; }

 private:
  int64_t count(RowOutcome outcome) const { return counts_[static_cast<size_t>(outcome)]; }

  std::string file_name_;
  const Input& input_;
  int64_t max_listed_;
  ProgressBar bar_;
  std::array<int64_t, 4> counts_{};
  std::string first_refusal_;
  int64_t rows_ = 0;
  int64_t last_line_ = 0;
};

}  // namespace lede
