#include "eval/upworthy.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <map>

#include "absl/strings/numbers.h"
#include "base/status.h"
#include "formats/table_reader.h"

namespace lede {
namespace {

// The archive's makers advise leaving these weeks out: randomisation failed.
constexpr int kFirstBadWeek = 201325;
constexpr int kLastBadWeek = 201402;

enum Column : uint8_t { kTest, kWeek, kImpressions, kClicks, kHeadline };
constexpr std::array kColumnNames = {"test_id", "test_week", "impressions", "clicks", "headline"};

absl::StatusOr<std::vector<HeadlineTest>> ReadTests(const std::string& path) {
  LEDE_ASSIGN_OR_RETURN(const std::unique_ptr<Input> input, Input::Open(path));
  const TableOptions options{
      .is_key_column = [](absl::string_view name) { return name == kColumnNames[kTest]; },
      .header_advice = "it needs a column test_id",
      .quoting = Quoting::kNone};
  LEDE_ASSIGN_OR_RETURN(TableReader table, TableReader::Open(*input, options));
  std::vector<size_t> places;
  for (const char* name : kColumnNames) {
    places.push_back(std::ranges::find(table.header(), name) - table.header().begin());
    if (places.back() == table.header().size()) return Invalid("there is no column ", name);
  }

  std::map<std::string, HeadlineTest> by_id;
  for (TableRow row;;) {
    LEDE_ASSIGN_OR_RETURN(const bool found, table.Next(row));
    if (!found) break;
    LEDE_RETURN_IF_ERROR(row.status);
    const auto cell = [&](Column column) { return row.cells[places[column]]; };
    int week = 0;
    int impressions = 0;
    int clicks = 0;
    if (!absl::SimpleAtoi(cell(kWeek), &week) || !absl::SimpleAtoi(cell(kClicks), &clicks) ||
        !absl::SimpleAtoi(cell(kImpressions), &impressions) || clicks < 0 ||
        clicks >= impressions) {
      return Invalid("line ", row.line, " needs a week, and fewer clicks than impressions");
    }
    if (week >= kFirstBadWeek && week <= kLastBadWeek) continue;
    // Half a click keeps the log-odds finite.
    const double ctr = std::max<double>(clicks, 0.5) / impressions;
    by_id[std::string(cell(kTest))].push_back({std::string(cell(kHeadline)), ctr});
  }
  if (by_id.empty()) return Invalid("there are no headlines");
  std::vector<HeadlineTest> tests;
  tests.reserve(by_id.size());
  for (auto& [id, test] : by_id) tests.push_back(std::move(test));
  return tests;
}

}  // namespace

absl::StatusOr<std::vector<HeadlineTest>> ReadUpworthy() {
  const char* directory = std::getenv("LEDE_DATA");
  const std::string path =
      absl::StrCat(directory ? directory : "../shared/data", "/upworthy/packages.tsv");
  if (std::error_code ignored; !std::filesystem::exists(path, ignored)) {
    return absl::FailedPreconditionError(absl::StrCat(
        "the Upworthy Research Archive is not at ", path, "; set LEDE_DATA to its parent folder"));
  }
  absl::StatusOr<std::vector<HeadlineTest>> tests = ReadTests(path);
  if (!tests.ok()) return Invalid(path, ": ", tests.status().message());
  return tests;
}

}  // namespace lede
