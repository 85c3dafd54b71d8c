#include <fstream>
#include <sstream>

#include "tests/support/portal.h"

namespace lede::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(Config, TheExampleLoads) {
  std::stringstream text;
  text << std::ifstream(LEDE_SOURCE_DIR "/config/lede.txtpb").rdbuf();
  Portal portal(text.str());
  portal.AddItems(1, 0, "pools: 'news'");
  EXPECT_THAT(portal.Shown("module: 'newsletter'"), ElementsAre("item0"));
}

TEST(Config, ABadOneIsRefusedWholeAndByName) {
  Portal portal;
  portal.AddItems(1);
  const auto module = [](const std::string& rest) { return "modules { name: 'b' " + rest + " }"; };
  for (const auto& [config, message] : std::vector<std::pair<std::string, std::string>>{
           {"factor_count: 100000", "factor_count is 100000: give a number from 0 to 256"},
           {"modules { name: 'a' }", "module \"a\": name is taken"},
           {"modules { }", "name is empty"},
           {module("max_age { seconds: -5 }"), "module \"b\": max_age must be above zero"},
           {module("model { half_life { } }"), "model.half_life must be above zero"},
           {module("model { kind: FACTOR }"), "set factor_count"},
           {module("policy { name: 'tompson' }"), "policy.name is \"tompson\": use one of"},
           {module("policy { name: 'uniform' parameters { key: 'x' value: 1 } }"), "takes none"},
           {module("policy { name: 'epsilon_greedy' parameters { key: 'epsilon' value: nan } }"),
            "give a number from 0 to 1"},
           {"journal { max_bytes: 5 }", "journal.max_bytes is 5: give at least 1048576"}}) {
    EXPECT_THAT(portal.engine().Reconfigure(Text{"modules { name: 'a' } " + config}).ToString(),
                HasSubstr(message));
    EXPECT_THAT(portal.Shown(), ElementsAre("item0"));
  }
}

TEST(Config, AReloadKeepsWhatWasLearned) {
  Portal portal("factor_count: 2");
  portal.AddItems(3, 0, "pools: 'a'");
  portal.AddItems(1, 3, "pools: 'b'");
  portal.Call(&Engine::UpsertUsers, "users { id: 'u' factors: [1, 2] }");
  for (int i = 0; i < 100; ++i) {
    const auto reply =
        portal.Recommend("user_id: 'u' count: 1 candidate_ids: '" + ItemId(i % 4) + "'");
    if (i % 4 == 1) portal.Report(EventOn(reply));
  }
  const std::string before = portal.Stats("item1").DebugString();
  ASSERT_TRUE(portal.engine()
                  .Reconfigure(Text{"factor_count: 3 modules { name: 'home' pools: 'a' "
                                    "policy { name: 'ucb' } } modules { name: 'new' pools: 'b' }"})
                  .ok());
  EXPECT_EQ(portal.Stats("item1").DebugString(), before);
  EXPECT_THAT(portal.Shown("module: 'new'"), ElementsAre("item3"));
  for (int i = 0; i < 10; ++i) {
    EXPECT_THAT(portal.Shown("user_id: 'u'"), ElementsAre("item1", ::testing::_, ::testing::_));
    EXPECT_EQ(portal.Shown("user_factors: [1, 2, " + std::to_string(i) + "]")[0], "item1");
  }
}

}  // namespace
}  // namespace lede::testing
