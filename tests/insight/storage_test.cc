#include "insight/audience.h"
#include "insight/forecaster.h"
#include "insight/tally_book.h"
#include "tests/insight/desk.h"

namespace lede {
namespace {

std::string Answers(const Desk& desk) {
  std::string all = desk.Audience().DebugString() + desk.Audience({"t0", "t1"}).DebugString();
  for (const Micros period : {2 * kMinute, 2 * kHour, kDay}) {
    all += desk.Traffic(period).DebugString() + desk.Traffic(period, "device", "d0").DebugString() +
           desk.Trends(period).DebugString();
  }
  return all;
}

// A burst of visits, at times past every limit, and a wait, at times long or backwards.
void Live(Desk& desk, int turn) {
  Random random(turn);
  const bool is_flood = turn % 100 == 30;
  const uint32_t stories = is_flood ? 10'000 : 3;
  const auto id = [&](uint32_t i) { return absl::StrCat(turn, "-", i); };
  for (uint32_t i = 0; i < stories; ++i) desk.Publish(id(i), {Name("t", i)}, 3 * kMinute);
  for (int visit = 0; visit < (is_flood ? 30'000 : 60); ++visit) {
    const std::string first = id(random.Below(stories));
    const stored::Context context = On(Name("d", random.Below(1 + random.Below(stories))));
    desk.Show({first, id(random.Below(stories))}, context);
    desk.Report(random.Below(4) == 0 ? "read" : "click", first, Name("u", random.Below(9000)),
                context, random.Below(20) == 0 ? random.Below(200) * kMinute : 0);
  }
  const Micros waits[] = {5 * kHour, 9 * kDay, -10 * kMinute, -8 * kDay};
  desk.Wait(turn % 25 == 24 ? waits[random.Below(4)] : random.Below(40) * kSecond);
}

TEST(Storage, RestartsChangeNothing) {
  Desk unbroken, restarted;
  Random random(1);
  int with_forecasts = 0;
  for (int turn = 0; turn < 220; ++turn) {
    Live(unbroken, turn);
    Live(restarted, turn);
    if (random.Below(4) == 0) restarted.Save();
    if (random.Below(8) == 0 || turn % 100 == 30) restarted.Restart();
    if (turn % 10 != 0) continue;
    const std::string answers = Answers(unbroken);
    ASSERT_TRUE(answers == Answers(restarted)) << turn;
    with_forecasts += answers.find("forecast") != answers.npos;
  }
  EXPECT_GT(with_forecasts, 5);
  unbroken.Save();
  restarted.Save();
  EXPECT_TRUE(unbroken.rows == restarted.rows);
  EXPECT_EQ(restarted.Save(), 0);
  restarted.Show({"a"});
  EXPECT_EQ(restarted.Save(), 2);
}

TEST(Storage, IsBoundedAndKeepsWhatIsLarge) {
  Desk desk;
  desk.Publish("lead");
  for (int i = 0; i < 40'000; ++i) {
    const std::string id = Name("s", i);
    desk.Publish(id, {Name("t", i)});
    desk.Show({"lead", id}, On(i % 2 == 0 ? "phone" : Name("d", i)));
    desk.Report("read", id, Name("u", i));
    if (i % 10'000 == 0) desk.Wait(kMinute);
  }
  const auto reply = desk.Traffic(kHour, "device", "phone");
  EXPECT_EQ(reply.traffic().impressions(), 40'000);
  EXPECT_EQ(reply.stories(0).traffic().impressions(), 20'000);
  desk.Save();
  std::map<char, size_t> rows;
  for (const auto& [key, value] : desk.rows) {
    ++rows[key[0]];
    if (key[0] != insight::kTrafficRow && key[0] != insight::kReadsRow) continue;
    stored::TallyBook book;
    ASSERT_TRUE(book.ParseFromString(value));
    EXPECT_LE(book.sheets_size(), insight::TallyBook::kMaxSheets);
    for (const auto& sheet : book.sheets())
      EXPECT_LE(sheet.rows_size(), insight::TallyBook::kMaxRowsOfSheet);
  }
  EXPECT_LE(rows[insight::kAudienceRow], insight::Audience::kMaxTopics + 1);
  EXPECT_LE(rows[insight::kForecastRow], insight::Forecaster::kMaxStories + 1);

  desk.Wait(30 * kDay);
  desk.Save();
  EXPECT_LE(desk.rows.size(), rows[insight::kForecastRow] + 4);
}

TEST(Storage, AFullBookSparesItsShortSheets) {
  insight::TallyBook book;
  for (uint64_t row = 0; row < 2000; ++row) {
    for (uint64_t sheet = row < 50 ? 0 : 1; sheet < 40; ++sheet) {
      book.Add(book.Open(sheet), row, {.count = sheet == 0 ? 1.0 : 100.0});
      book.Trim();
    }
  }
  size_t rows = 0;
  for (const auto& [key, sheet] : book.sheets()) rows += sheet.rows.size();
  EXPECT_LE(rows, insight::TallyBook::kMaxRows);
  EXPECT_EQ(book.At(0).rows.size(), 50);
}

TEST(Storage, ReportsDamagedRows) {
  Desk desk;
  Live(desk, 0);
  desk.Save();
  for (const auto& [key, value] : desk.rows)
    EXPECT_TRUE(absl::IsDataLoss(Insights().Restore(key, value + "\xff")));
  EXPECT_TRUE(absl::IsDataLoss(Insights().Restore("", "")));
}

}  // namespace
}  // namespace lede
