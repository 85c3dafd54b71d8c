#include "formats/table_reader.h"

#include "absl/strings/str_join.h"
#include "lede/random.h"
#include "tests/formats/files.h"

namespace lede {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

// Each row's cells joined by "|", or its line and error; or else the file's error.
std::vector<std::string> Read(absl::string_view content, Quoting quoting = Quoting::kAuto) {
  const TempFile file(content);
  const std::unique_ptr<Input> input = Input::Open(file.path()).value();
  auto table = TableReader::Open(
      *input,
      {.is_key_column = [](absl::string_view name) { return name == "id" || name == "\"id\""; },
       .quoting = quoting});
  if (!table.ok()) return {std::string(table.status().message())};
  std::vector<std::string> rows;
  for (TableRow row; table->Next(row).value();) {
    rows.push_back(row.status.ok() ? absl::StrJoin(row.cells, "|")
                                   : absl::StrCat(row.line, ": ", row.status.message()));
  }
  return rows;
}

TEST(TableReader, ReadsATableHoweverItWasSaved) {
  for (const char* content :
       {"id,t\na,x y\nb,z\n", "\xEF\xBB\xBFid,t\r\na,x y\r\nb,z", "id,t\ra,x y\rb,z\r",
        "id;t\na;x y\n;\nb;z\n\n \n", "id\tt\na\tx y\nb\tz\n", "sep=;\nid;t\na;x y\nb;z\n",
        "Stories, March\n,\nid,t\na, x y\nb ,z\n", "\"id\"\t\"t\"\n\"a\"\t\"x y\"\n\"b\"\t\"z\""}) {
    EXPECT_THAT(Read(content), ElementsAre("a|x y", "b|z")) << content;
  }
}

TEST(TableReader, KeepsQuoteMarksAndSpacesInUnquotedTsv) {
  EXPECT_THAT(Read("id\tt\na\t\"Whole\"\nb\t\"Part\" of it \nc\t\"Open\nd\t5\"\n"),
              ElementsAre("a|\"Whole\"", "b|\"Part\" of it ", "c|\"Open", "d|5\""));
  EXPECT_THAT(Read("id\tt\na\t\"Open\nb\tx\n"), ElementsAre("a|\"Open", "b|x"));
  EXPECT_THAT(Read("id\tt\na\t\"Whole\"\n", Quoting::kNone), ElementsAre("a|\"Whole\""));
}

TEST(TableReader, UnquotesASpreadsheetsTsv) {
  EXPECT_THAT(Read("id\tt\na\t\"x, y\"\nb\t\"\"\"Part\"\" of\nit\"\nc\t\"bad\" cell\n"),
              ElementsAre("a|x, y", "b|\"Part\" of\nit", StartsWith("5: a cell opens")));
}

TEST(TableReader, TakesAQuoteMarkInsideAnUnquotedCell) {
  EXPECT_THAT(Read("id,t\n\"a,b\",A 5\" disk\n"), ElementsAre("a,b|A 5\" disk"));
}

TEST(TableReader, AnUnclosedQuoteCostsOnlyItsOwnRow) {
  EXPECT_THAT(
      Read("id,t\na,\"open\nb,x\nc,\"y\"\nd,\"open\ne,z\nf\n"),
      ElementsAre(StartsWith("2: a cell opens"), "b|x", "c|y", StartsWith("5: a cell opens"), "e|z",
                  StartsWith("7: the header has 2 cells and this row has 1")));
}

TEST(TableReader, RefusesBadRowsByLine) {
  EXPECT_THAT(Read("id,t\na,\"x\ny\"\nb,caf\xE9\nc,x,y\nd,é\n"),
              ElementsAre("a|x\ny", StartsWith("4: the text is not UTF-8"),
                          HasSubstr("5: the header has 2 cells and this row has 3"), "d|é"));
}

TEST(TableReader, SaysWhyThereIsNoHeader) {
  EXPECT_THAT(Read("a,x\nb,y\n"), ElementsAre(HasSubstr("starts at line 1, \"a,x\"")));
  EXPECT_THAT(Read({"\xFF\xFEi\0d\0\n\0", 8}),
              ElementsAre(StartsWith("line 1: the text is not UTF-8")));
}

TEST(TableReader, ReadsBackRandomCellsAcrossBlocks) {
  Random random(1);
  for (const absl::string_view separator : {",", ";", "\t"}) {
    std::string content = absl::StrCat("id", separator, "t\r\n");
    std::vector<std::string> expected;
    for (int row = 0; row < 20'000; ++row) {
      std::string cell;
      for (uint32_t n = random.Below(8); n > 0; --n) cell += "ab ,;\t\"\r\n"[random.Below(9)];
      absl::StrAppend(&content, row, separator, "\"", absl::StrReplaceAll(cell, {{"\"", "\"\""}}),
                      "\"\r\n");
      expected.push_back(absl::StrCat(row, "|", cell));
    }
    EXPECT_TRUE(Read(content) == expected) << "separated by " << separator;
  }
}

TEST(Input, RefusesAnEndlessLine) {
  const TempFile file(std::string(2 * Input::kMaxLineBytes, 'x'));
  EXPECT_THAT(std::string(Input::Open(file.path()).value()->ReadLine().status().message()),
              HasSubstr("line 1 is longer than 16 MiB"));
}

}  // namespace
}  // namespace lede
