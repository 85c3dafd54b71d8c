#include <map>

#include "base/logistic.h"
#include "learn/scoreboard.h"
#include "learn/verdicts.h"
#include "tests/engine/faulty_store.h"
#include "tests/support/portal.h"

namespace lede::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::string Config(const std::string& experiment, const std::string& module = "") {
  return "journal { probabilities_per_second: 0 } modules { name: 'home' " + module +
         (experiment.empty() ? "" : " experiment { name: 'x' " + experiment + " }") + " }";
}

constexpr char kSame[] = "arms { name: 'a' } arms { name: 'b' }";
constexpr char kAgainstRandom[] =
    "arms { name: 'random' config { policy { name: 'uniform' } } } arms { name: 'b' }";

void Reconfigure(Portal& portal, const std::string& config) {
  ASSERT_EQ(portal.engine().Reconfigure(Text{config}), absl::OkStatus());
}

std::string User(size_t number) { return " user_id: 'user" + std::to_string(number) + "' "; }

v1::ExperimentResult Result(Portal& portal) {
  return portal.Call(&Engine::ListExperiments, "").experiments(0);
}

const v1::MetricResult& Metric(const v1::ArmResult& arm, const std::string& name) {
  for (const v1::MetricResult& metric : arm.metrics()) {
    if (metric.name() == name) return metric;
  }
  throw std::invalid_argument("no metric " + name);
}

// Readers click on `favourite(arm)` half of the time, and on other items seldom.
void Visit(Portal& portal, int visits, const auto& favourite) {
  Random random(portal.now);
  for (int i = 0; i < visits; ++i, portal.now += kSecond) {
    const auto reply = portal.Recommend("count: 1" + User(random.Below(1'000'000)));
    if (random.Uniform() < (reply.items(0).item_id() == favourite(reply.arm()) ? 0.5 : 0.02))
      portal.Report(EventOn(reply), At("time", portal.now - kStart));
  }
}

auto Always(const char* item) {
  return [=](const std::string& /*arm*/) { return item; };
}

TEST(Experiment, ReadersStayInTheirArmsAndSharesHold) {
  const std::string arms = "arms { name: 'a' weight: 3 } arms { name: 'b' }";
  Portal portal(Config(arms)), other(Config(arms), 2), salted(Config(arms + " salt: 's'"));
  int in_b = 0, in_both = 0, anonymous_in_b = 0;
  for (int user = 0; user < 2000; ++user) {
    const std::string arm = portal.Recommend(User(user)).arm();
    ASSERT_EQ(other.Recommend(User(user) + "session_id: 'any' dry_run: true").arm(), arm);
    in_b += arm == "b";
    in_both += arm == "b" && salted.Recommend(User(user)).arm() == "b";
    anonymous_in_b += portal.Recommend().arm() == "b";
    const std::string retried = "request_id: '" + std::to_string(user) + "'";
    ASSERT_EQ(other.Recommend(retried).arm(), other.Recommend(retried).arm());
  }
  EXPECT_NEAR(in_b, 500, 70);
  EXPECT_NEAR(anonymous_in_b, 500, 70);
  EXPECT_NEAR(in_both, 125, 40);
  EXPECT_FALSE(Result(portal).split_is_off());
}

TEST(Experiment, AnArmsFieldsReplaceTheModules) {
  Portal portal(
      Config("arms { name: 'editors' config { policy { name: 'caller_order' } "
             "kind: FEATURED } } arms { name: 'b' config { pools: 'two' } }",
             "pools: 'one' kind: FOR_YOU"));
  portal.AddItems(3, 0, "pools: 'one'");
  portal.AddItems(1, 3, "pools: 'two'");
  EXPECT_THAT(portal.Shown("dry_run: true arm: 'b'"), ElementsAre("item3"));
  EXPECT_THAT(portal.Shown("dry_run: true arm: 'editors' recent_item_ids: 'item2' "
                           "candidate_ids: ['item2', 'item0', 'item1']"),
              ElementsAre("item2", "item0", "item1"));
  EXPECT_THAT([&] { portal.Shown("dry_run: true arm: 'c'"); },
              ::testing::ThrowsMessage<std::runtime_error>(HasSubstr("one of editors, b")));
  EXPECT_ANY_THROW(portal.Shown("arm: 'b'"));
}

TEST(Experiment, BadConfigsAreRefusedByName) {
  const std::map<std::string, std::string> errors = {
      {"arms { name: 'a' }", "give 2 to 16"},
      {"arms { name: 'a' } arms { name: 'a' }", "two arms"},
      {"arms { name: 'a' } arms { name: 'b' weight: 0 }", "weight"},
      {"arms { name: 'a' } arms { name: 'b' config { policy { name: 'no' } } }", "arm \"b\""},
      {"arms { name: 'a' } arms { name: 'b' config { name: 'n' } }", "take name"},
      {std::string(kSame) + " promote: 'c'", "no arm \"c\""},
      {std::string(kSame) + " goal: 'joy'", "goal"}};
  Portal portal;
  for (const auto& [experiment, error] : errors)
    EXPECT_THAT(portal.engine().Reconfigure(Text{Config(experiment)}).ToString(), HasSubstr(error));
}

TEST(Experiment, ArmsLearnApartAndPromotionKeepsWhatOneLearned) {
  const auto store = std::make_shared<FaultyStore>();
  Portal portal(Config(kSame), 1, store);
  portal.AddItems(8);
  Visit(portal, 2000, [](const std::string& arm) { return arm == "a" ? "item1" : "item5"; });
  EXPECT_EQ(portal.Shown("dry_run: true arm: 'a'")[0], "item1");
  EXPECT_EQ(portal.Shown("dry_run: true arm: 'b'")[0], "item5");
  const int64_t clicks = portal.Stats("item1").click_count();
  const auto late = portal.Recommend("candidate_ids: 'item1'");

  Reconfigure(portal, Config(std::string(kSame) + " promote: 'b'"));
  EXPECT_EQ(portal.Recommend().arm(), "");
  EXPECT_EQ(portal.Shown("dry_run: true")[0], "item5");
  EXPECT_EQ(Result(portal).promoted_arm(), "b");
  EXPECT_EQ(portal.Report(EventOn(late)), v1::EventResult::ACCEPTED);
  EXPECT_EQ(portal.Stats("item1").click_count(), clicks + 1);
  {
    Portal tidied(Config(""), 1, store->AfterKill());
    EXPECT_EQ(tidied.Shown("dry_run: true")[0], "item5");
    EXPECT_EQ(tidied.Stats("item1").click_count(), clicks + 1);
  }
  Reconfigure(portal, Config(std::string(kSame) + " promote: 'a'"));
  EXPECT_EQ(portal.Shown("dry_run: true")[0], "item1");
}

TEST(Experiment, ArmsStartFromWhatTheModuleKnowsUnlessCold) {
  for (const bool is_cold : {false, true}) {
    Portal portal(Config(""));
    portal.AddItems(8);
    Visit(portal, 1000, Always("item3"));
    const v1::ItemStats before = portal.Stats("item3");
    Reconfigure(portal, Config(std::string(kSame) + (is_cold ? " starts_cold: true" : "")));
    const v1::ItemStats in_arm =
        portal.Call(&Engine::GetItemStats, "module: 'home' arm: 'b' item_ids: 'item3'").items(0);
    EXPECT_NEAR(in_arm.estimated_ctr(), is_cold ? 0.03 : before.estimated_ctr(), 0.01);
    EXPECT_EQ(in_arm.click_count(), 0);
    EXPECT_EQ(portal.Stats("item3").click_count(), before.click_count());
  }
}

TEST(Experiment, ArmsHearTheClicksThatWereOnTheirWayWhenItBegan) {
  Portal portal(Config(""));
  portal.AddItems(8);
  Visit(portal, 1000, Always("item3"));
  portal.AddItems(1, 8);
  std::vector<v1::Event> clicks(40);
  for (v1::Event& click : clicks) click = EventOn(portal.Recommend("candidate_ids: 'item8'"));
  Reconfigure(portal, Config(kSame));
  portal.Send(clicks);
  EXPECT_EQ(portal.Shown("dry_run: true arm: 'b'")[0], "item8");
  EXPECT_EQ(portal.Stats("item8").click_count(), 40);
  EXPECT_EQ(Result(portal).arms(0).click_count() + Result(portal).arms(1).click_count(), 0);
}

TEST(Experiment, FindsTheBetterArmAndCountsWhatFollowsClicks) {
  Portal portal(Config(kAgainstRandom));
  portal.AddItems(8);
  Visit(portal, 30, Always("item3"));
  EXPECT_FALSE(Metric(Result(portal).arms(1), "ctr").has_difference());
  Visit(portal, 3000, Always("item3"));
  v1::ExperimentResult result = Result(portal);
  EXPECT_EQ(result.arms(1).verdict(), v1::ArmResult::BETTER);
  const v1::Interval random = Metric(result.arms(0), "ctr").interval();
  EXPECT_LT(random.low(), 0.08);
  EXPECT_GT(random.high(), 0.08);

  Reconfigure(portal, Config(kSame));
  const auto first = portal.Recommend(User(1));
  for (const char* event : {"type: 'dwell' value: 10", "type: 'dwell' value: 25", "type: 'share'"})
    portal.Report(EventOn(first), event);
  for (const Micros gap : {10 * kMinute, kHour, kDay}) {
    portal.now += gap;
    portal.Recommend(User(1));
  }
  portal.Recommend(User(1) + "no_learning: true");
  result = Result(portal);
  const v1::ArmResult& arm = result.arms(first.arm() == "b");
  EXPECT_EQ(arm.reader_count(), 1);
  EXPECT_EQ(arm.impression_count(), 4 * 8);
  EXPECT_EQ(Metric(arm, "dwell").value(), 25);
  EXPECT_EQ(Metric(arm, "share").value(), 1);
  EXPECT_EQ(Metric(arm, "return_visits").value(), 2);
  // The earlier period's results stay, and so does what its arm b learned.
  EXPECT_EQ(portal.Call(&Engine::ListExperiments, "").experiments(1).arms(1).verdict(),
            v1::ArmResult::BETTER);
  EXPECT_EQ(portal.Shown("dry_run: true arm: 'b'")[0], "item3");
}

TEST(Experiment, ADeletedUserIsAStrangerAndAChangedModuleANewPeriod) {
  Portal portal(Config(kSame));
  const auto readers = [&] {
    return Result(portal).arms(0).reader_count() + Result(portal).arms(1).reader_count();
  };
  portal.Recommend(User(1));
  portal.Call(&Engine::DeleteUsers, "ids: 'user1'");
  portal.Recommend(User(1));
  Reconfigure(portal, Config(std::string(kSame) + " goal: 'clicks'"));
  EXPECT_EQ(readers(), 2);
  Reconfigure(portal, Config(kSame, "policy { name: 'ucb' }"));
  EXPECT_EQ(readers(), 0);
}

TEST(Experiment, WarnsWhenOneArmsImpressionsGoMissing) {
  Portal portal(Config(kAgainstRandom, "impressions: REPORTED"));
  portal.AddItems(2);
  for (int user = 0; user < 3000; ++user) {
    const auto reply = portal.Recommend(User(user));
    const bool is_b = reply.arm() == "b";
    if (!is_b || user % 4 != 0)
      portal.Report(EventOn(reply, 0, user % (is_b ? 2 : 9) == 1 ? "click" : "impression"));
  }
  const v1::ExperimentResult result = Result(portal);
  EXPECT_TRUE(result.split_is_off());
  EXPECT_THAT(result.warnings(0), HasSubstr("not as configured"));
  EXPECT_GT(Metric(result.arms(1), "ctr").difference().low(), 0);
  EXPECT_EQ(result.arms(1).verdict(), v1::ArmResult::UNDECIDED);
}

TEST(Experiment, SurvivesRestartsAtEveryStage) {
  const auto store = std::make_shared<FaultyStore>();
  Portal portal(Config(""), 1, store);
  portal.AddItems(8);
  const auto everything = [](Portal& of) {
    return of.Call(&Engine::ListExperiments, "").DebugString() + of.Stats("item3").DebugString() +
           of.Stats("item4").DebugString();
  };
  for (const std::string& config :
       {Config(""), Config(kSame), Config(kAgainstRandom),
        Config(std::string(kAgainstRandom) + " promote: 'b'"), Config(""), Config(kSame)}) {
    Reconfigure(portal, config);
    for (const int visits : {20, 800}) {
      Visit(portal, visits, Always("item3"));
      portal.Report(EventOn(portal.Recommend()));
      Portal restarted(config, 1, store->AfterPowerCut());
      ASSERT_EQ(everything(restarted), everything(portal)) << config;
    }
    portal.now += kDay;
  }
  EXPECT_EQ(portal.Call(&Engine::ListExperiments, "").experiments_size(), 3);
}

// Plays readers who differ widely in how often they come and click. Returns the first verdict.
v1::ArmResult::Verdict Watch(uint64_t seed, double lift, int max_readers, double share = 0.5) {
  stored::Trial trial = Text{"module { experiment { planned_visits: 5000 arms {} arms {} } }"};
  trial.mutable_module()->mutable_experiment()->mutable_arms(1)->set_weight(share / (1 - share));
  Scoreboard board(*trial.mutable_scores(), 2, max_readers);
  Random random(seed);
  stored::Assignment reader;
  for (int visit = 1; visit <= 12'000; ++visit) {
    Random own(seed, static_cast<uint64_t>(2000 * std::pow(random.Uniform(), 2)));
    reader.set_unit(own.Next());
    reader.set_arm(own.Uniform() < share);
    const ItemKey item = random.Below(100);
    const double chance = Sigmoid(own.Normal() - 2) * (reader.arm() == 1 ? lift : 1);
    board.AddShowing(reader, {&item, 1}, visit * kMinute);
    if (random.Uniform() < chance) board.AddClick(reader, item, visit * kMinute);
    if (visit % 200 != 0) continue;
    if (const auto verdict = Judge(trial, 0).arms(1).verdict()) return verdict;
  }
  EXPECT_LE(trial.scores().units_size(), max_readers + 1);
  return v1::ArmResult::UNDECIDED;
}

TEST(Verdicts, AThousandWatchedAATestsRaiseFewAlarms) {
  int alarms = 0;
  for (int seed = 0; seed < 1000; ++seed)
    alarms += Watch(seed, 1, Scoreboard::kMaxReaders) != v1::ArmResult::UNDECIDED;
  EXPECT_LE(alarms, 50);
}

TEST(Verdicts, ATinyArmIsNotJudgedByItsFewReaders) {
  for (int seed = 0; seed < 50; ++seed)
    EXPECT_EQ(Watch(seed, 0, Scoreboard::kMaxReaders, 0.05), v1::ArmResult::UNDECIDED);
}

TEST(Verdicts, FollowingAShareOfReadersKeepsBothErrorsLow) {
  int alarms = 0, found = 0;
  for (int seed = 0; seed < 100; ++seed) {
    alarms += Watch(seed, 1, 1200) != v1::ArmResult::UNDECIDED;
    found += Watch(seed, 0.6, 1200) == v1::ArmResult::WORSE;
  }
  EXPECT_LE(alarms, 5);
  EXPECT_GE(found, 90);
}

}  // namespace
}  // namespace lede::testing
