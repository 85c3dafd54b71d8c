#include "eval/report.h"

#include <gmock/gmock.h>

#include "absl/strings/str_split.h"

namespace lede {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

Report ReportOf(const std::string& text) {
  const LineChart chart{text, text, text, {{text, {{1, 2.5}}}}};
  return {text, {{text, text, {{{text, text}, 1, {{text, text}}}}, {chart}}}};
}

size_t PieceCount(const std::string& text, absl::string_view separator) {
  return std::vector<absl::string_view>(absl::StrSplit(text, separator)).size();
}

TEST(Report, TextAddsNoMarkup) {
  const std::string plain = RenderReport(ReportOf("plain"));
  const std::string odd = RenderReport(ReportOf("<b>Tom's & {{chart.js}}</b>\xff"));
  for (const absl::string_view mark : {"<", ">", "'", "Chart.js Contributors"}) {
    EXPECT_EQ(PieceCount(odd, mark), PieceCount(plain, mark)) << mark;
  }
  EXPECT_THAT(odd, HasSubstr("<td>&lt;b&gt;Tom&#39;s &amp; {{chart.js}}&lt;/b&gt;"));
}

TEST(Report, HoldsItsDataAndItsScripts) {
  const std::string html = RenderReport(ReportOf("plain"));
  EXPECT_THAT(html, HasSubstr(R"({"data":[[1.0,2.5]],"label":"plain"})"));
  EXPECT_THAT(html, HasSubstr("Chart.js Contributors"));
  EXPECT_THAT(html, Not(HasSubstr(" src=")));
}

}  // namespace
}  // namespace lede
