#include "cli/report_output.h"

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <iostream>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "cli/terminal.h"

namespace lede {
namespace {

absl::Status WriteAside(const std::string& path, const std::string& text, bool then_replace) {
  const std::string aside = path + ".partial";
  const absl::Cleanup remove = [&aside] { std::remove(aside.c_str()); };
  if (std::ofstream(aside) << text << std::flush &&
      (!then_replace || std::rename(aside.c_str(), path.c_str()) == 0)) {
    return absl::OkStatus();
  }
  return absl::UnavailableError(absl::StrCat("cannot write ", path, ": ", std::strerror(errno)));
}

}  // namespace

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
  return path.empty() ? absl::OkStatus() : WriteAside(path, "", /*then_replace=*/false);
}

absl::Status WriteReport(const std::string& path, const Report& report) {
  if (path.empty()) return absl::OkStatus();
  return WriteAside(path, RenderReport(report), /*then_replace=*/true);
}

}  // namespace lede
