#include "cli/report_output.h"

#include <iostream>
#include <utility>

#include "absl/strings/ascii.h"
#include "base/status.h"
#include "cli/terminal.h"
#include "formats/output.h"

namespace lede {

void PrintTable(const ReportTable& table) {
  std::vector<TextColumn> columns;
  for (const std::string& heading : table.headings) {
    const bool is_label = columns.size() < table.label_count;
    columns.push_back({absl::AsciiStrToUpper(heading),
                       is_label ? TextColumn::Align::kLeft : TextColumn::Align::kRight});
  }
  std::cout << FormatTable(columns, table.rows);
}

void PrintTables(const Report& report) {
  const char* gap = "";
  for (const ReportSection& section : report.sections) {
    for (const ReportTable& table : section.tables) {
      std::cout << std::exchange(gap, "\n");
      PrintTable(table);
    }
  }
}

absl::Status CheckReportPath(const std::string& path) {
  return path.empty() ? absl::OkStatus() : Output::Open(path).status();
}

absl::Status WriteReport(const std::string& path, const Report& report) {
  if (path.empty()) return absl::OkStatus();
  LEDE_ASSIGN_OR_RETURN(const std::unique_ptr<Output> output, Output::Open(path));
  LEDE_RETURN_IF_ERROR(output->Write(RenderReport(report)));
  return output->Commit();
}

}  // namespace lede
