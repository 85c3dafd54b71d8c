#pragma once

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

namespace lede {

struct ReportTable {
  std::vector<std::string> headings;
  size_t label_count = 0;  // This many columns come before the numbers.
  std::vector<std::vector<std::string>> rows;
};

struct LineChart {
  struct Line {
    std::string name;
    std::vector<std::pair<double, double>> points;  // Each is x, then y.
  };

  std::string title;
  std::string x_label;
  std::string y_label;
  std::vector<Line> lines;
};

struct ReportSection {
  std::string heading;
  std::string text;
  std::vector<ReportTable> tables;
  std::vector<LineChart> charts;
};

struct Report {
  std::string title;
  std::vector<ReportSection> sections;
};

// One HTML page that loads nothing else. Every string is shown as text, whatever it holds.
std::string RenderReport(const Report& report);

}  // namespace lede
