#include <set>

#include "tests/support/portal.h"

namespace lede::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Pair;
using Result = v1::EventResult;

std::pair<int64_t, int64_t> Counts(Portal& portal, const std::string& item = "item0",
                                   const std::string& module = "home") {
  const v1::ItemStats stats = portal.Stats(item, module);
  return {stats.impression_count(), stats.click_count()};
}

class JoinTest : public ::testing::Test {
 protected:
  JoinTest() { portal_.AddItems(1); }

  Portal portal_{
      "event_types: 'subscribe' modules { name: 'home' } "
      "modules { name: 'seen' impressions: REPORTED } "
      "modules { name: 'letter' click_window { seconds: 259200 } }"};
};

TEST_F(JoinTest, AServedItemIsAnImpressionAndItsClickCountsOnce) {
  const auto reply = portal_.Recommend();
  EXPECT_EQ(portal_.Report(EventOn(reply, 0, "impression")), Result::DUPLICATE);
  const auto results = portal_.Send({EventOn(reply), EventOn(reply)}).results();
  EXPECT_EQ(results[0].outcome(), Result::ACCEPTED);
  EXPECT_EQ(results[1].outcome(), Result::DUPLICATE);
  EXPECT_EQ(portal_.Report(EventOn(reply), "event_id: 'another'"), Result::DUPLICATE);
  EXPECT_THAT(Counts(portal_), Pair(1, 1));
  EXPECT_THAT(Counts(portal_, "item0", "seen"), Pair(0, 0));
}

TEST_F(JoinTest, IdsCannotBeAlteredOrBorrowed) {
  const v1::Event click = EventOn(portal_.Recommend());
  for (size_t place = 0; place < click.decision_id().size(); ++place) {
    std::vector<v1::Event> altered;
    for (char letter = '!'; letter <= 'z'; ++letter) {
      if (letter == click.decision_id()[place]) continue;
      (*altered.emplace_back(click).mutable_decision_id())[place] = letter;
    }
    const auto response = portal_.Send(altered);
    for (const Result& result : response.results()) {
      ASSERT_EQ(result.outcome(), Result::UNKNOWN_DECISION);
    }
  }
  Portal other("", /*seed=*/2);
  other.AddItems(1);
  EXPECT_EQ(portal_.Report(EventOn(other.Recommend())), Result::UNKNOWN_DECISION);
  portal_.AddItems(1, 1);
  EXPECT_EQ(portal_.Report(click, "item_id: 'item1'"), Result::INVALID);
  EXPECT_EQ(portal_.Report(click), Result::ACCEPTED);
}

TEST_F(JoinTest, TheWindowGoesByTheEventsOwnTime) {
  const auto prompt = portal_.Recommend();
  const auto slow = portal_.Recommend();
  const auto letter = portal_.Recommend("module: 'letter'");
  portal_.Shown(At("time", 2 * kDay));
  EXPECT_EQ(portal_.Report(EventOn(prompt), At("time", 30 * kMinute)), Result::ACCEPTED);
  EXPECT_EQ(portal_.Report(EventOn(prompt)), Result::DUPLICATE);
  EXPECT_EQ(portal_.Report(EventOn(slow), At("time", 30 * kMinute + 1)), Result::LATE);
  EXPECT_EQ(portal_.Report(EventOn(slow)), Result::LATE);
  EXPECT_EQ(portal_.Report(EventOn(letter)), Result::ACCEPTED);
}

TEST_F(JoinTest, AClickCountsAfterItsItemAndModuleAreGone) {
  const auto reply = portal_.Recommend("module: 'letter'");
  portal_.Call(&Engine::DeleteItems, "ids: 'item0'");
  ASSERT_TRUE(portal_.engine().Reconfigure({}).ok());
  EXPECT_EQ(portal_.Report(EventOn(reply)), Result::ACCEPTED);
  ASSERT_TRUE(portal_.engine().Reconfigure(Text{"modules { name: 'letter' }"}).ok());
  EXPECT_THAT(Counts(portal_, "item0", "letter"), Pair(1, 1));
}

TEST_F(JoinTest, ACachedDecisionNeedsPageViewsAndUndeclaredReuseIsNoticed) {
  EXPECT_EQ(portal_.Report(EventOn(portal_.Recommend("cacheable: true"))), Result::INVALID);
  const v1::Event click = EventOn(portal_.Recommend());
  EXPECT_EQ(portal_.Report(click, "page_view_id: 'a'"), Result::ACCEPTED);
  EXPECT_EQ(portal_.Report(click, "page_view_id: 'a'"), Result::DUPLICATE);
  EXPECT_EQ(portal_.Metric("lede_decision_reuse_total"), 0);
  EXPECT_EQ(portal_.Report(click, "page_view_id: 'b'"), Result::DUPLICATE);
  EXPECT_EQ(portal_.Metric("lede_decision_reuse_total"), 1);
}

TEST_F(JoinTest, NoLearningCountsNothing) {
  EXPECT_EQ(portal_.Report(EventOn(portal_.Recommend("no_learning: true user_id: 'u'"))),
            Result::ACCEPTED);
  const v1::Event click = EventOn(portal_.Recommend("module: 'seen' user_id: 'u'"));
  EXPECT_EQ(portal_.Report(click, "no_learning: true"), Result::ACCEPTED);
  EXPECT_THAT(Counts(portal_), Pair(0, 0));
  EXPECT_THAT(Counts(portal_, "item0", "seen"), Pair(0, 0));
  EXPECT_EQ(portal_.Metric("lede_reader_histories"), 0);
  EXPECT_EQ(portal_.Report(click), Result::ACCEPTED);
  EXPECT_THAT(Counts(portal_, "item0", "seen"), Pair(1, 1));
}

TEST_F(JoinTest, DwellKeepsItsLargestValueAndOtherEventsAreToldApartById) {
  const auto reply = portal_.Recommend();
  const auto report = [&](const std::string& type, const std::string& extra) {
    return portal_.Report(EventOn(reply, 0, type), extra);
  };
  EXPECT_EQ(report("dwell", "value: 20"), Result::ACCEPTED);
  EXPECT_EQ(report("dwell", "value: 45"), Result::ACCEPTED);
  EXPECT_EQ(report("dwell", "value: 30"), Result::DUPLICATE);
  EXPECT_EQ(report("revenue", "value: 2 event_id: 'a'"), Result::ACCEPTED);
  EXPECT_EQ(report("revenue", "value: 3 event_id: 'b'"), Result::ACCEPTED);
  EXPECT_EQ(report("revenue", "value: 3 event_id: 'b'"), Result::DUPLICATE);
  EXPECT_EQ(report("subscribe", ""), Result::ACCEPTED);
  const auto totals = portal_.Stats("item0").events();
  EXPECT_EQ(totals.at("dwell").ShortDebugString(), "count: 1 value: 45");
  EXPECT_EQ(totals.at("revenue").ShortDebugString(), "count: 2 value: 5");
  EXPECT_EQ(totals.at("subscribe").count(), 1);
}

TEST_F(JoinTest, ARepeatedImportCountsOnceForThirtyDays) {
  const v1::Event event = Text{"type: 'impression' module: 'home' item_id: 'item0'"};
  const std::vector<std::string> rows = {At("time", -400 * kDay), At("time", -kHour),
                                         "event_id: 'a'", "event_id: 'a' type: 'click'"};
  portal_.Shown("module: 'seen'");
  for (const std::string& row : rows) EXPECT_EQ(portal_.Report(event, row), Result::ACCEPTED);
  portal_.Shown("module: 'seen'" + At("time", 30 * kDay));
  for (const std::string& row : rows) EXPECT_EQ(portal_.Report(event, row), Result::DUPLICATE);
  EXPECT_THAT(Counts(portal_), Pair(3, 1));
}

TEST_F(JoinTest, AnImportThatSpansMonthsCountsOnceWhenRepeated) {
  std::vector<v1::Event> events(10);
  for (int month = 0; month < 10; ++month) {
    events[month] =
        Text{"type: 'impression' module: 'home' item_id: 'item0'" + At("time", 30 * kDay * month)};
  }
  portal_.Send(events);
  portal_.Send(events);
  EXPECT_THAT(Counts(portal_), Pair(10, 0));
}

TEST_F(JoinTest, ClicksFromALoggerWhoseClockIsBehindTeachTheTrueRate) {
  for (int visit = 0; visit < 2000; ++visit, portal_.now += kSecond) {
    const auto reply = portal_.Recommend("count: 1 candidate_ids: 'item0'");
    if (visit % 20 == 0) portal_.Report(EventOn(reply), "time {}");
  }
  EXPECT_NEAR(portal_.Stats("item0").estimated_ctr(), 0.05, 0.01);
}

TEST_F(JoinTest, AClickGoesToTheReaderOfItsDecisionUnlessThatIsShared) {
  portal_.Report(EventOn(portal_.Recommend("session_id: 's'")), "user_id: 'u'");
  EXPECT_EQ(portal_.Metric("lede_reader_histories"), 1);
  portal_.Report(EventOn(portal_.Recommend("session_id: 's' cacheable: true")),
                 "user_id: 'u' page_view_id: 'v'");
  EXPECT_EQ(portal_.Metric("lede_reader_histories"), 2);
}

TEST_F(JoinTest, BadEventsAreNamedAndTheRestGoThrough) {
  const v1::Event good = Text{"type: 'click' module: 'home' item_id: 'item0'"};
  for (const auto& [change, reason] : std::vector<std::pair<std::string, std::string>>{
           {"type: 'Click'", "type is \"Click\": use one of impression, click"},
           {"value: nan", "value is nan"},
           {"type: 'dwell' value: -1", "seconds of dwell"},
           {"slot: -2", "slot is -2"},
           {"module: 'nope'", "module \"nope\" is not in the config"},
           {"item_id: 'nope'", "upsert the item first"},
           {"time { seconds: 999999999999 }", "time is not a time"}}) {
    std::vector<v1::Event> events = {good, good};
    events[0].MergeFrom(v1::Event(Text{change}));
    events[1].set_event_id(change);
    const auto results = portal_.Send(events).results();
    EXPECT_EQ(results[0].outcome(), Result::INVALID);
    EXPECT_THAT(results[0].reason(), HasSubstr(reason));
    EXPECT_EQ(results[1].outcome(), Result::ACCEPTED);
  }
}

TEST(Join, NoPersonalizationLeavesNoTraceOfTheReaderOnDisk) {
  const std::shared_ptr<Store> store = NewMemoryStore();
  {
    Portal portal("", 1, store);
    portal.AddItems(1);
    const std::string reader =
        "user_id: 'secret' session_id: 'secret' "
        "attributes { key: 'k' value: 'secret' }";
    EXPECT_EQ(
        portal.Report(EventOn(portal.Recommend("no_personalization: true " + reader)), reader),
        Result::ACCEPTED);
    EXPECT_THAT(Counts(portal), Pair(1, 1));
  }
  for (size_t table = 0; table < Store::kTableCount; ++table) {
    const auto check = [](absl::string_view key, absl::string_view value) {
      EXPECT_THAT(std::string(key) + std::string(value), ::testing::Not(HasSubstr("secret")));
      return absl::OkStatus();
    };
    EXPECT_TRUE(store->Scan(static_cast<Store::Table>(table), "", check).ok());
  }
}

TEST_F(JoinTest, TotalsMatchASetOfWhatHappenedHoweverEventsAreRetriedAndShuffled) {
  portal_.AddItems(6);
  Random random(11);
  // Module, item, type, and what makes it a separate occasion.
  std::set<std::tuple<std::string, std::string, std::string, std::string>> happened;
  std::vector<v1::Event> events;
  for (int i = 0; i < 400; ++i) {
    const std::string module = random.Below(2) ? "home" : "seen";
    const bool cacheable = random.Below(2);
    const auto reply = portal_.Recommend("count: 3 module: '" + module +
                                         "' cacheable: " + (cacheable ? "true" : "false"));
    for (const std::string& item : IdsOf(reply)) {
      if (module == "home" && !cacheable)
        happened.emplace(module, item, "impression", reply.decision_id());
    }
    for (uint32_t j = random.Below(12); j > 0; --j) {
      v1::Event event = EventOn(reply, static_cast<int>(random.Below(3)),
                                random.Below(2) ? "click" : "impression");
      event.set_page_view_id(std::to_string(random.Below(3)));
      const std::string occasion = reply.decision_id() + (cacheable ? event.page_view_id() : "");
      happened.emplace(module, event.item_id(), event.type(), occasion);
      happened.emplace(module, event.item_id(), "impression", occasion);
      events.insert(events.begin() + random.Below(events.size() + 1), 1 + random.Below(2), event);
    }
  }
  for (auto first = events.begin(); first != events.end();) {
    const auto last = first + std::min<ptrdiff_t>(random.Below(60), events.end() - first);
    portal_.Send({first, last});
    if (random.Below(4) != 0) first = last;
  }
  std::map<std::pair<std::string, std::string>, std::pair<int64_t, int64_t>> expected;
  for (const auto& [module, item, type, occasion] : happened) {
    auto& counts = expected[{module, item}];
    ++(type == "click" ? counts.second : counts.first);
  }
  for (const auto& [key, counts] : expected)
    EXPECT_EQ(Counts(portal_, key.second, key.first), counts);
}

}  // namespace
}  // namespace lede::testing
