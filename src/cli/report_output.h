#pragma once

#include <string>

#include "absl/status/status.h"
#include "eval/report.h"

namespace lede {

// Both print to standard output. A report is its sections' tables, without their text or charts.
void PrintTable(const ReportTable& table);
void PrintTables(const Report& report);

// Finds a bad path before a long wait, and changes nothing. For both, an empty path is no file.
absl::Status CheckReportPath(const std::string& path);
// Writes the web page. If that fails, an earlier file stays as it was.
absl::Status WriteReport(const std::string& path, const Report& report);

}  // namespace lede
