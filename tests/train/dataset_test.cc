#include <map>
#include <vector>

#include "gmock/gmock.h"
#include "tests/train/logs.h"
#include "train/grouped_rows.h"
#include "trained/columns.h"

namespace lede {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::UnorderedElementsAre;

std::vector<std::string> RowsOf(const Dataset& data) {
  std::vector<std::string> rows;
  data.rows.ForEach({}, [&](const Row& row) {
    rows.push_back(
        absl::StrCat(data.reader_ids[row.reader], " ", data.items[row.item].id(), " ", row.value));
  });
  return rows;
}

std::string ErrorOf(const std::string& events, const DatasetOptions& options = {}) {
  return ReadText({events}, options).status().ToString();
}

TEST(Dataset, TakesRowsWithNoTypeForClicks) {
  const Dataset data = ReadText({"user_id,session_id,item_id\nann,,a\n,s1,b\n,,c\n"}).value();
  EXPECT_EQ(data.responses, Responses::kClicks);
  EXPECT_FALSE(data.has_times);
  EXPECT_THAT(RowsOf(data), ElementsAre("ann a 1", "session:s1 b 1"));
}

TEST(Dataset, RefusesAMistypedEventType) {
  const std::string events = "user_id,item_id,type\nann,a,Click\nann,b,view\n";
  EXPECT_THAT(ErrorOf(events), HasSubstr("line 3: type: \"view\""));
  EXPECT_EQ(ErrorOf(events, {.event_types = {"view"}}), "OK");
}

TEST(Dataset, JoinsAnImpressionToWhatCameOfIt) {
  const Dataset data = ReadText({"user_id,item_id,type\n"
                                 "ann,a,impression\nann,b,impression\nbob,a,impression\n"
                                 "ann,a,impression\nann,a,click\nann,a,share\nbob,b,click\n"})
                           .value();
  EXPECT_EQ(data.responses, Responses::kImpressions);
  EXPECT_THAT(RowsOf(data),
              UnorderedElementsAre("ann a 0", "ann a 1", "ann b 0", "bob a 0", "bob b 1"));
}

TEST(Dataset, ReadsAnExport) {
  const Dataset data =
      ReadText(
          {R"({"user_id":"ann","awaits_impressions":true,"slots":[{"item_id":"a","slot":1,"impressions":1,"clicks":1},)"
           R"({"item_id":"b","slot":2,"impressions":1},{"item_id":"unseen","slot":3,"impressions":0}]})"})
          .value();
  EXPECT_THAT(RowsOf(data), UnorderedElementsAre("ann a 1", "ann b 0"));
}

TEST(Dataset, NamesTheFileAndLineOfABadRow) {
  const std::string events = "user_id,item_id,time\nann,a,2024-01-01\nbob,b,soon\ncy,c,\n";
  EXPECT_THAT(ErrorOf(events), HasSubstr("events: line 3: time"));
  EXPECT_THAT(RowsOf(ReadText({events}, {.skip_bad_rows = true}).value()), ElementsAre("ann a 1"));

  EXPECT_THAT(ErrorOf("user_id,item_id\n"), HasSubstr("has no events"));
  EXPECT_THAT(ErrorOf("item_id\na\n"), HasSubstr("--column user_id=HEADER"));
  EXPECT_THAT(ErrorOf("user_id,item_id\nann,a\n", {.ratings = true}), HasSubstr("--column value"));
}

TEST(Dataset, TellsNumbersFromCodesAndNames) {
  std::string users = "id,age,plan,zip,email\n";
  for (int i = 0; i < 30; ++i) absl::StrAppend(&users, i, ",", i, ",", i % 2, ",007,", i, "@x\n");
  const Dataset data = ReadText({"user_id,item_id\n1,a\n", "", users}).value();
  std::map<std::string, float> values;
  const DescribedReader reader(data, 1);
  for (const v1::ModelColumn& column : data.reader_features.columns) {
    values[ColumnName(column)] = ValueOf(column, reader.facts()) - column.center();
  }
  EXPECT_EQ(values,
            (decltype(values){{"age", -13.5}, {"plan=0", 0}, {"plan=1", 1}, {"zip=007", 1}}));
}

TEST(GroupedRows, AgreesWithSortingInMemory) {
  constexpr uint32_t kReaders = 5000;
  RowFile file;
  RowWriter writer(file);
  Random random(1);
  std::vector<std::vector<uint32_t>> expected(kReaders);
  // Several buckets' worth, with one huge group and some empty ones.
  for (uint32_t number = 0; number < 900'000; ++number) {
    const uint32_t reader = number % 3 == 0 ? 77 : random.Below(kReaders / 2) * 2;
    writer.Add({-Micros{number}, reader, 0, 1, number});
    if (number % 10 != 0) expected[reader].push_back(number);
  }
  writer.Flush();
  const GroupedRows grouped(
      file, [](const Row& row) { return row.number % 10 != 0; }, &Row::reader, kReaders);
  std::vector<std::vector<uint32_t>> found(kReaders);
  grouped.ForEach(
      3,
      [&](int, std::span<const Row> rows) {
        for (size_t i = rows.size(); i-- > 0;) found[rows[0].reader].push_back(rows[i].number);
      },
      &random);
  EXPECT_TRUE(found == expected);
}

}  // namespace
}  // namespace lede
