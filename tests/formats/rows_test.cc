#include "formats/rows.h"

#include "lede/v1/catalog.pb.h"
#include "lede/v1/recommender.pb.h"
#include "tests/formats/files.h"

namespace lede {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

Reading Read(const RowType& type, absl::string_view content, const ColumnOptions& options) {
  return {content,
          [&](Input& input, RowSink& sink) { return ReadRows(input, type, {options}, sink); }};
}
Reading Items(absl::string_view content, const ColumnOptions& options = {}) {
  return Read({&v1::UpsertItemsRequest::default_instance(), {"id"}}, content, options);
}
Reading Users(absl::string_view content, const ColumnOptions& options = {}) {
  return Read({&v1::UpsertUsersRequest::default_instance(), {"id"}}, content, options);
}
Reading Events(absl::string_view content, const ColumnOptions& options = {}) {
  return Read({&v1::FeedbackRequest::default_instance(), {"item_id", "type"}}, content, options);
}

TEST(Rows, EveryFormOfAnItemReadsTheSame) {
  for (
      const char* content :
      {"id,topics,attributes.lang,publish_time,url\n7,a|b,en,2024-03-15,\n",
       "Item ID ;Topic 2;Topic 1;Attributes.Lang;Publish Time;\n7;b;a;en;15.03.2024;\n",
       "id\ttopics\tattributes\tpublishTime\n 7 \t[\"a\", \"b\"]\t{\"lang\": \"en\"}\t1710460800\n",
       R"({"id":"7","topics":["a","b"],"attributes":{"lang":"en"},"publishTime":"2024-03-15T00:00:00Z"})",
       R"({"id":7,"topics":["a","b"],"lang":"en","publish_time":1710460800,"url":null})"}) {
    EXPECT_THAT(Items(content).rows,
                ElementsAre("{'id':'7','topics':['a','b'],'attributes':{'lang':'en'},"
                            "'publish_time':'2024-03-15T00:00:00Z'}"))
        << content;
  }
}

TEST(Rows, EveryFormOfFactorsReadsTheSame) {
  for (const char* content :
       {"id,factors\nu,0.5|-2|30\n", "id,factors\nu,\"[0.5, -2, 3e1]\"\n",
        "user_id,factors\nu,[ 0.5  -2.  +30 ]\n", "id,f10,f2,f1\nu,30,-2,0.5\n",
        R"({"id":"u","factors":[0.5,-2,30]})", R"({"id":"u","f10":30,"f2":"-2","f1":0.5})"}) {
    EXPECT_THAT(Users(content).rows, ElementsAre("{'id':'u','factors':[0.5,-2,30]}")) << content;
  }
}

TEST(Rows, ReadsAnEventsNumbersAndFlags) {
  EXPECT_THAT(
      Events("type,item_id,slot,value,no_learning\ndwell,a,2.0,1.5,TRUE\n").rows,
      ElementsAre("{'type':'dwell','item_id':'a','slot':2,'value':1.5,'no_learning':true}"));
  EXPECT_THAT(
      Events("type,item_id,slot,no_learning\nclick,a,1.5,\nclick,a,,maybe\n").refusals,
      ElementsAre(StartsWith("2: slot: 1.5 is not a whole"), StartsWith("3: no_learning: ")));
}

TEST(Rows, RefusesNumbersThatItWouldHaveToGuess) {
  const char* content = "id;f0\na;1,234\nb;1.234\nc;NaN\nd;1e39\n";
  EXPECT_THAT(Users(content).refusals,
              ElementsAre(AllOf(StartsWith("2: factors: "), HasSubstr("--decimal-comma")),
                          StartsWith("4: factors: "), StartsWith("5: factors: ")));
  const Reading comma = Users(content, {.values = {.decimal_comma = true}});
  EXPECT_THAT(comma.rows, ElementsAre("{'id':'a','factors':[1.234]}"));
  EXPECT_THAT(comma.refusals, testing::Contains(StartsWith("3: factors: ")));
}

TEST(Rows, NothingIsLeftOutSilently) {
  const Reading reading =
      Items("Export\n,id,Word Count,secret\n0,a,12,x\n", {.ignored = {"secret"}});
  EXPECT_THAT(reading.rows, ElementsAre("{'id':'a','attributes':{'word_count':'12'}}"));
  EXPECT_THAT(reading.notes,
              ElementsAre(HasSubstr("above the header"), HasSubstr("kept as attributes.word_count"),
                          HasSubstr("column 1 has a value on line 3")));
}

TEST(Rows, NotesWhatMayBeMisread) {
  const Reading reading = Items("id,pools\na,\"home, sport\"\nTotal,\"x, y\"\n");
  EXPECT_EQ(reading.rows[0], "{'id':'a','pools':['home, sport']}");
  EXPECT_THAT(reading.notes,
              ElementsAre(HasSubstr("separate entries with |"), HasSubstr("totals")));
}

TEST(Rows, TakesFieldsFromNamedColumnsAndConstants) {
  const ColumnOptions options{.columns = {"id=url", "title=Headline"}, .constants = {"pools=top"}};
  for (const char* content : {"id,url,headline,pools\n1,u,H,p\n",
                              R"({"id":"1","url":"u","headline":"H","pools":["p"]})"}) {
    EXPECT_THAT(Items(content, options).rows,
                ElementsAre("{'id':'u','title':'H','url':'u','pools':['p','top'],"
                            "'attributes':{'id':'1'}}"));
  }
}

TEST(Rows, RefusesAWholeFileWithTheFix) {
  EXPECT_THAT(Items("slug,title\na,b\n").error, HasSubstr("--column id=HEADER"));
  EXPECT_THAT(Items("id,Title,title\n").error, HasSubstr("both give title"));
  EXPECT_THAT(Items("id\n", {.columns = {"title=head"}}).error, HasSubstr("no column \"head\""));
  EXPECT_THAT(Items("id\n", {.columns = {"titel=x"}}).error, HasSubstr("the fields are id, title"));
  EXPECT_THAT(Events("item_id\na\n").error, HasSubstr("--set type=VALUE"));
  EXPECT_THAT(Items("[\n {\"id\": \"a\"}\n]").error, HasSubstr("jq -c '.[]'"));
  EXPECT_THAT(Items("{\n \"id\": \"a\"\n}").error, HasSubstr("jq -c ."));
  EXPECT_THAT(Items("<rss/>").error, HasSubstr("lede import feed"));
  EXPECT_THAT(Events("item_id\na\n", {.constants = {"type=read"}}).error, IsEmpty());
}

TEST(Rows, ABadJsonLineCostsOnlyItself) {
  const Reading reading = Items(
      "{\"id\":\"a\"}\r\n\n{\"id\":\n{\"id\":\"caf\xE9\"}\n[1]\n{\"id\":12345678901234567890}\n"
      "{\"id\":\"b\",\"title\":[]}\n{\"id\":\"c\",\"payload\":{\"k\":1}}");
  EXPECT_THAT(reading.rows, ElementsAre("{'id':'a'}", R"({'id':'c','payload':'{\'k\':1}'})"));
  EXPECT_THAT(reading.lines, ElementsAre(1, 8));
  EXPECT_THAT(reading.refusals,
              ElementsAre(StartsWith("3: not valid JSON"), StartsWith("4: the text is not UTF-8"),
                          StartsWith("5: expected an object"), StartsWith("6: "),
                          StartsWith("7: title: expected one value")));
}

TEST(Rows, JsonLinesKeepTheirOrderAcrossChunks) {
  std::string content = "// A comment.\n";
  for (int line = 2; line <= 5000; ++line) {
    absl::StrAppend(&content, "{\"id\":\"", line, "\",\"text\":\"", std::string(500, 'x'), "\"}\n");
  }
  const Reading reading = Items(content);
  EXPECT_THAT(reading.refusals, ElementsAre(StartsWith("1: not valid JSON")));
  ASSERT_EQ(reading.rows.size(), 4999);
  for (size_t i = 0; i < reading.rows.size(); ++i) {
    ASSERT_EQ(reading.lines[i], i + 2);
    ASSERT_THAT(reading.rows[i], StartsWith(absl::StrCat("{'id':'", i + 2, "'")));
  }
}

TEST(Rows, TwoObjectsOnALineAreRefused) {
  const Reading reading = Items("{\"id\":\"a\"},{\"id\":\"b\"}\n{\"id\":\"c\"}\n");
  EXPECT_THAT(reading.rows, ElementsAre("{'id':'c'}"));
  EXPECT_THAT(reading.refusals, ElementsAre(StartsWith("1: not valid JSON")));
}

}  // namespace
}  // namespace lede
