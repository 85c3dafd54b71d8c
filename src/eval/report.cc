#include "eval/report.h"

#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "formats/embedded.h"

namespace lede {
namespace {

constexpr EmbeddedFile kPage[] = {
#include "eval/report_page.inc"
};

std::string Escape(absl::string_view text) {
  return absl::StrReplaceAll(text, {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"'", "&#39;"}});
}

std::string Element(absl::string_view tag, absl::string_view text) {
  return absl::StrCat("<", tag, ">", Escape(text), "</", tag, ">\n");
}

std::string RenderRow(absl::string_view tag, const std::vector<std::string>& cells,
                      size_t label_count) {
  std::string html = "<tr>";
  for (size_t i = 0; i < cells.size(); ++i) {
    absl::StrAppend(&html, "<", tag, i < label_count ? ">" : " class='number'>", Escape(cells[i]),
                    "</", tag, ">");
  }
  return html + "</tr>\n";
}

std::string RenderTable(const ReportTable& table) {
  std::string html = "<table>\n" + RenderRow("th", table.headings, table.label_count);
  for (const auto& row : table.rows) html += RenderRow("td", row, table.label_count);
  return html + "</table>\n";
}

// The page's script draws it from the attribute.
std::string RenderChart(const LineChart& chart) {
  nlohmann::json data = {
      {"x", chart.x_label}, {"y", chart.y_label}, {"lines", nlohmann::json::array()}};
  for (const auto& [name, points] : chart.lines) {
    data["lines"].push_back({{"label", name}, {"data", points}});
  }
  const std::string json = data.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  return absl::StrCat("<figure>", Element("figcaption", chart.title),
                      "<div><canvas role='img' aria-label='", Escape(chart.title), "' data-chart='",
                      Escape(json), "'></canvas></div></figure>\n");
}

}  // namespace

std::string RenderReport(const Report& report) {
  std::string body;
  for (const ReportSection& section : report.sections) {
    absl::StrAppend(&body, "<section>\n", Element("h2", section.heading),
                    Element("p", section.text));
    for (const ReportTable& table : section.tables) body += RenderTable(table);
    body += "<div class='charts'>\n";
    for (const LineChart& chart : section.charts) body += RenderChart(chart);
    body += "</div>\n</section>\n";
  }
  // One pass, so that nothing in a replacement is replaced in turn.
  return absl::StrReplaceAll(
      kPage[0].text,
      {{"{{title}}", Escape(report.title)}, {"{{body}}", body}, {"{{chart.js}}", ChartLibrary()}});
}

}  // namespace lede
