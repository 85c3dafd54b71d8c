#include "eval/prediction_report.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"

namespace lede {
namespace {

constexpr char kOrderLegend[] =
    "AUC is the chance that a positive outscores a negative; 0.5 is guessing. Stratified, the two "
    "are about equally popular, so it shows what a method knows beyond popularity. By reader, both "
    "are one reader's.";
constexpr char kErrorLegend[] =
    "Log-likelihood is the mean for an impression. Information gain is the share of a constant's "
    "log loss that is saved. A calibrated method follows the diagonal.";
constexpr char kListLegend[] =
    "Each reader's best-scored items, against those that they went on to take. Lift is over a "
    "random list. Coverage is the share of items listed for anyone, diversity how unlike a list's "
    "tags are, and novelty how rare its items are, in bits.";

struct Column {
  const char* heading;
  const char* field;
  int digits = 4;
};

// Leaves out the columns that no method has, and the methods that have no column.
template <typename Metrics>
ReportTable Tabulate(const v1::PredictionResults& results,
                     const Metrics& (v1::MethodResults::*part)() const,
                     std::vector<Column> columns) {
  const auto cell = [part](const v1::MethodResults& method, const Column& column) -> std::string {
    const Metrics& metrics = (method.*part)();
    const auto* field = Metrics::descriptor()->FindFieldByName(column.field);
    const auto* reflection = Metrics::GetReflection();
    if (!reflection->HasField(metrics, field)) return "-";
    return absl::StrFormat("%.*f", column.digits, reflection->GetDouble(metrics, field));
  };
  std::erase_if(columns, [&](const Column& column) {
    return std::ranges::all_of(results.methods(),
                               [&](const auto& method) { return cell(method, column) == "-"; });
  });
  ReportTable table{{"Method"}, 1};
  for (const Column& column : columns) table.headings.emplace_back(column.heading);
  for (const v1::MethodResults& method : results.methods()) {
    std::vector<std::string> row = {method.method()};
    for (const Column& column : columns) row.push_back(cell(method, column));
    if (std::count(row.begin() + 1, row.end(), "-") < std::ssize(columns))
      table.rows.push_back(row);
  }
  return table;
}

ReportSection OrderSection(const v1::PredictionResults& results) {
  LineChart roc{"ROC curve", "False positive rate", "Recall"};
  LineChart precision{"Precision and recall", "Recall", "Precision"};
  for (const v1::MethodResults& method : results.methods()) {
    roc.lines.push_back({method.method(), {{0, 0}}});
    precision.lines.push_back({method.method()});
    for (const v1::OrderMetrics::Point& point : method.order().curve()) {
      roc.lines.back().points.emplace_back(point.false_positive_rate(), point.recall());
      precision.lines.back().points.emplace_back(point.recall(), point.precision());
    }
  }
  const ReportTable table = Tabulate(results, &v1::MethodResults::order,
                                     {{"AUC", "auc"},
                                      {"Stratified", "stratified_auc"},
                                      {"By reader", "reader_auc"},
                                      {"Both", "reader_stratified_auc"},
                                      {"Avg precision", "average_precision"}});
  return {"Order", kOrderLegend, {table}, {roc, precision}};
}

ReportSection ErrorSection(const v1::PredictionResults& results) {
  LineChart calibration{"Calibration, by decile", "Predicted click rate, %", "Observed, %"};
  double highest = 0;
  for (const v1::MethodResults& method : results.methods()) {
    if (!method.error().has_calibration()) continue;
    LineChart::Line& line = calibration.lines.emplace_back(LineChart::Line{method.method()});
    for (const auto& decile : method.error().calibration().deciles()) {
      line.points.emplace_back(100 * decile.predicted_ctr(), 100 * decile.observed_ctr());
      highest = std::max(highest, 100 * decile.predicted_ctr());
    }
  }
  const ReportTable table = Tabulate(results, &v1::MethodResults::error,
                                     {{"Log-likelihood", "log_likelihood", 5},
                                      {"Info gain", "information_gain"},
                                      {"Predicted/observed", "predicted_over_observed", 3},
                                      {"MAE", "mae"},
                                      {"RMSE", "rmse"}});
  if (calibration.lines.empty()) return {"Errors", "Of the predicted ratings.", {table}};
  calibration.lines.push_back({"exact", {{0, 0}, {highest, highest}}});
  return {"Errors", kErrorLegend, {table}, {calibration}};
}

ReportSection ListSection(const v1::PredictionResults& results) {
  const ReportTable table = Tabulate(results, &v1::MethodResults::lists,
                                     {{"Precision", "precision"},
                                      {"Recall", "recall"},
                                      {"Hit rate", "hit_rate"},
                                      {"nDCG", "ndcg"},
                                      {"Lift", "lift", 2},
                                      {"Coverage", "coverage", 3},
                                      {"Diversity", "diversity", 3},
                                      {"Novelty", "novelty", 2}});
  return {absl::StrCat("Lists of ", results.list_length()), kListLegend, {table}};
}

}  // namespace

std::string DescribeTest(const v1::PredictionResults& results) {
  std::string text = absl::StrFormat("Tested on %.0f positives and %.0f %s negatives",
                                     results.test_positives(), results.test_negatives(),
                                     results.negatives_are_sampled() ? "sampled" : "logged");
  if (results.list_count() > 0) {
    absl::StrAppend(&text, ", and on lists of ", results.list_length(), " for ",
                    results.list_count(), " readers");
  }
  if (results.training_rows() > 0) {
    absl::StrAppendFormat(&text, ", after training on %.0f %s rows", results.training_rows(),
                          results.split() == "time" ? "earlier" : "random");
  }
  return text + ".";
}

Report PredictionReport(const v1::PredictionResults& results) {
  Report report{"lede eval prediction"};
  report.sections.push_back(
      {"The test", absl::StrCat(DescribeTest(results), " ", absl::StrJoin(results.notes(), " "))});
  for (const auto section : {OrderSection, ErrorSection, ListSection}) {
    report.sections.push_back(section(results));
    if (report.sections.back().tables.front().rows.empty()) report.sections.pop_back();
  }
  return report;
}

}  // namespace lede
