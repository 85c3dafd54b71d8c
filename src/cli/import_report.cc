#include "cli/import_report.h"

#include "absl/strings/str_cat.h"

namespace lede {

void ImportReport::Record(int64_t line, RowOutcome outcome, absl::string_view reason) {
  const int64_t nth = ++counts_[static_cast<size_t>(outcome)];
  ++rows_;
  last_line_ = line;
  if (outcome != RowOutcome::kRefused) return;
  if (nth == 1) first_refusal_ = absl::StrCat("line ", line, ": ", reason);
  if (max_listed_ == 0 || nth <= max_listed_) {
    bar_.PrintLine(absl::StrCat(file_name_, ": line ", line, ": ", reason));
  } else if (nth == max_listed_ + 1) {
    Note("further refused rows are only counted; --list-errors 0 lists them all");
  }
}

void ImportReport::Note(absl::string_view text) {
  bar_.PrintLine(absl::StrCat(file_name_, ": note: ", text));
}

std::string ImportReport::Finish(absl::string_view noun, absl::string_view verb) {
  bar_.Erase();
  const int64_t accepted = count(RowOutcome::kAccepted);
  std::string summary = absl::StrCat(accepted, " ", noun, accepted == 1 ? " " : "s ", verb);
  for (const auto& [outcome, words] : {std::pair{RowOutcome::kDuplicate, " already counted"},
                                       {RowOutcome::kStale, " older than what is stored"},
                                       {RowOutcome::kRefused, " refused"}}) {
    if (count(outcome) > 0) absl::StrAppend(&summary, ", ", count(outcome), words);
  }
  return summary;
}

}  // namespace lede
