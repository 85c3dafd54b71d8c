#include "base/logistic.h"
#include "lede/random.h"
#include "tests/engine/faulty_store.h"
#include "tests/engine/newsroom.h"

namespace lede::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::SizeIs;
using ::testing::UnorderedElementsAre;

constexpr char kAnn[] = "user_id: 'ann'";

TEST(ForYou, MatchesANewStoryByItsWordsInAnyLanguage) {
  for (const auto& [read, like] : std::vector<std::pair<std::string, std::string>>{
           {"FÆRGEN til Ærø sejler igen", "Ny kaptajn på færgen til ÆRØ"},
           {"Die Hauptstraße ist gesperrt", "Stau auf der HAUPTSTRASSE"},
           {"افتتاح الميناء الجديد", "السفن تصل إلى الميناء الجديد"},
           {"北京大学发布研究报告", "学生参观北京大学"}}) {
    Newsroom portal("kind: FOR_YOU signals: SESSION_CONTENT");
    portal.Add("read", "title: '" + read + "'");
    portal.Do("read", "ann", {"read"});
    portal.Add("like", "title: '" + like + "'");
    const v1::RecommendedItem best = portal.Best(kAnn);
    EXPECT_EQ(best.item_id(), "like") << read;
    EXPECT_EQ(best.explanation().text(), "Because you read \"" + read + "\"");
    EXPECT_EQ(portal.Best("recent_item_ids: 'read'").item_id(), "like");
  }
}

TEST(ForYou, TheSessionEndsAndTheLastingProfileFades) {
  for (const std::string content : {"WORDS", "TAGS", "TAGS similarity: JACCARD", "EMBEDDING"}) {
    Newsroom portal("kind: FOR_YOU content: " + content, "embedding_width: 3");
    for (const char* id : {"1", "2"}) {
      portal.Add(absl::StrCat("sea", id), "topics: 'sea' entities: 'Ærø' embedding: [5, 0, 1]");
      portal.Add(absl::StrCat("tax", id),
                 "topics: 'tax' entities: 'Treasury' embedding: [0, 5, 0]");
    }
    portal.Do("read", "ann", {"sea1"});
    EXPECT_GT(portal.Added("session_content", "sea2", kAnn), 0.5) << content;
    EXPECT_EQ(portal.Added("session_content", "tax2", kAnn), 0) << content;
    portal.now += 100 * kDay;
    EXPECT_EQ(portal.Added("session_content", "sea2", kAnn), 0) << content;
    EXPECT_GT(portal.Added("reader_content", "sea2", kAnn), 0.5) << content;
    portal.Do("read", "ann", {"tax1"});
    if (content.ends_with("JACCARD")) continue;  // It has no weights to fade.
    EXPECT_GT(portal.Added("reader_content", "tax2", kAnn),
              2 * portal.Added("reader_content", "sea2", kAnn))
        << content;
  }
}

TEST(ForYou, ReadingAgainstThePublicSaysMoreThanReadingWithIt) {
  Newsroom portal("signals: CATEGORY");
  for (const char* id : {"1", "2"}) {
    portal.Add(absl::StrCat("vote", id), "topics: 'election'");
    portal.Add(absl::StrCat("chess", id), "topics: 'chess'");
  }
  portal.AllDo(90, "read", {"vote1"});
  portal.Do("read", "ann", {"vote1", "chess1"});
  EXPECT_GT(portal.Added("category", "vote2", kAnn), 0);
  EXPECT_GT(portal.Added("category", "chess2", kAnn), 10 * portal.Added("category", "vote2", kAnn));
}

TEST(ForYou, FollowsCovisitsForAsManyHopsAsItIsTold) {
  for (const int hops : {1, 2, 3}) {
    Newsroom portal(absl::StrCat("signals: COVISITS exclude_read: true covisit_hops: ", hops));
    for (int i = 0; i < 4; ++i) portal.AllDo(20, "read", {ItemId(i), ItemId(i + 1)});
    portal.Do("read", "ann", {"item0"});
    EXPECT_EQ(portal.Best(kAnn).item_id(), "item1");
    EXPECT_EQ(portal.Best(kAnn).explanation().because_item_id(), "item0");
    EXPECT_GT(portal.Added("covisits", ItemId(hops), kAnn), 0);
    EXPECT_EQ(portal.Added("covisits", ItemId(hops + 1), kAnn), 0);
  }
}

TEST(ForYou, NeighboursReachAcrossSessionsAndCovisitsDoNot) {
  Newsroom portal("kind: FOR_YOU");
  for (const char* item : {"item1", "item2"}) {
    for (const char* user : {"bo", "cy", "di"}) portal.Do("read", user, {item});
    portal.now += kHour;
  }
  portal.Do("read", "ann", {"item1"});
  EXPECT_EQ(portal.Added("covisits", "item2", kAnn), 0);
  for (const char* signal : {"item_neighbours", "user_neighbours"}) {
    EXPECT_GT(portal.Added(signal, "item2", kAnn), 1) << signal;
    EXPECT_EQ(portal.Added(signal, "item3", kAnn), 0) << signal;
  }
}

TEST(ForYou, AStrangerGetsWhatIsTrendingOrNewAndOldNewsDoesNotTrend) {
  Newsroom portal("kind: FOR_YOU");
  portal.now += kMinute;
  portal.Upsert("id: 'fresh'" + At("publish_time", kMinute));
  EXPECT_EQ(portal.Best("").item_id(), "fresh");
  EXPECT_EQ(portal.Best("").explanation().reason(), "recency");
  portal.AllDo(70, "read", {"item1"});
  portal.now += 4 * kHour;
  portal.AllDo(30, "read", {"item2"});
  for (int i = 0; i < 99; ++i) portal.Do("read", "obsessed", {"item3"});
  const v1::Event old = Text{"type: 'read' item_id: 'item4'" + At("time", -30 * kDay)};
  for (int i = 0; i < 99; ++i) portal.Report(old, absl::StrCat("user_id: '", i, "'"));
  EXPECT_EQ(portal.Best("").item_id(), "item2");
  EXPECT_EQ(portal.Best("").explanation().reason(), "trending");
  EXPECT_GT(portal.Added("popular", "item1", ""), portal.Added("popular", "item2", ""));
  EXPECT_EQ(portal.Added("trending", "item4", ""), 0);
}

TEST(ForYou, TheNewestAreFoundPastEmbargoedAndDeletedOnes) {
  Newsroom portal("signals: RECENCY");
  portal.AddItems(300, 100, At("publish_time", kDay));
  portal.AddItems(300, 400, At("publish_time", kMinute));
  portal.now += kHour;
  portal.Shown();
  std::string ids;
  for (size_t i = 400; i < 700; ++i) absl::StrAppend(&ids, "ids: '", ItemId(i), "' ");
  portal.Call(&Engine::DeleteItems, ids);
  EXPECT_GT(portal.Added("recency", "item0", ""), 0);
}

TEST(ForYou, ANewCategoryGetsIntoAFullProfile) {
  Newsroom portal("signals: CATEGORY");
  for (int i = 0; i < 200; ++i) {
    portal.Add(absl::StrCat("read", i), absl::StrCat("topics: '", std::min(i, 30), "'"));
    portal.AllDo(2, "read", {"read30"});
    portal.Do("read", "ann", {absl::StrCat("read", i)});
  }
  EXPECT_GT(portal.Added("category", "read30", kAnn), 0);
}

TEST(ForYou, ADislikeIsObeyedHoweverLate) {
  Newsroom portal("");
  const v1::Event dislike = EventOn(portal.Recommend(kAnn), 0, "dislike");
  EXPECT_EQ(portal.Report(dislike, At("time", kDay)), v1::EventResult::ACCEPTED);
  EXPECT_THAT(portal.Shown(kAnn), Not(Contains(dislike.item_id())));
}

TEST(ForYou, LikesAndDislikesCountAndTheLaterStands) {
  Newsroom portal("kind: FOR_YOU", "modules { name: 'plain' }");
  portal.Add("a", "title: 'Chess final tonight'");
  portal.Add("b", "title: 'Chess final postponed'");
  portal.Do("read", "ann", {"a"});
  portal.Do("dislike", "ann", {"a"});
  EXPECT_THAT(portal.Shown("module: 'plain' user_id: 'ann'"), Not(Contains("a")));
  EXPECT_LT(portal.Added("disliked_content", "b", kAnn), -1);
  EXPECT_EQ(portal.Added("session_content", "b", kAnn) + portal.Added("reader_content", "b", kAnn),
            0);
  portal.Do("like", "ann", {"a"});
  EXPECT_THAT(portal.Shown("module: 'plain' user_id: 'ann'"), Contains("a"));
  EXPECT_EQ(portal.Added("disliked_content", "b", kAnn), 0);
  EXPECT_GT(portal.Added("liked_content", "b", kAnn), 0.5);
}

TEST(ForYou, KeepsToSubscriptionsAndInterestsAndEveryModuleObeysMutes) {
  Newsroom portal("kind: FOR_YOU limit_to: [SUBSCRIPTIONS, INTERESTS]",
                  "modules { name: 'plain' model { kind: MOST_POPULAR } }");
  portal.Add("wire", "source: 'The Wire'");
  portal.Add("pooled", "pools: 'arts'");
  portal.Add("tennis", "topics: ['weather', 'Sport/Tennis']");
  portal.Add("golf", "topics: 'sport/golf' source: 'Tabloid'");
  EXPECT_THAT(portal.Shown(kAnn), SizeIs(44));
  portal.SetUser("id: 'ann' subscriptions: ['the wire', 'arts']");
  EXPECT_THAT(portal.Shown(kAnn), UnorderedElementsAre("wire", "pooled"));
  portal.SetUser("id: 'ann' interests: 'sport' clear_fields: 'subscriptions'");
  EXPECT_THAT(portal.Shown(kAnn), UnorderedElementsAre("tennis", "golf"));
  portal.SetUser("id: 'ann' muted_sources: 'TABLOID'");
  EXPECT_THAT(portal.Shown(kAnn), ElementsAre("tennis"));
  portal.SetUser("id: 'ann' muted_topics: 'sport'");
  EXPECT_THAT(portal.Shown(kAnn), IsEmpty());
  EXPECT_THAT(
      portal.Shown("module: 'plain' user_id: 'ann' candidate_ids: ['tennis', 'golf', 'wire']"),
      ElementsAre("wire"));
}

TEST(ForYou, NewReadersGetFewerUntriedStories) {
  Newsroom portal("spare_new_readers: true policy { name: 'thompson' }");
  Random random(1);
  for (int i = 0; i < 3000; ++i) {
    const auto reply = portal.Recommend("count: 1 candidate_ids: ['item0', 'item1', 'item2']");
    if (random.Uniform() < (reply.items(0).item_id() == "item0" ? 0.15 : 0.05))
      portal.Report(EventOn(reply));
  }
  std::vector<std::string> elsewhere(20);
  for (size_t i = 0; i < elsewhere.size(); ++i) elsewhere[i] = absl::StrCat("old", i);
  portal.Do("read", "regular", elsewhere);
  const auto explored = [&](const std::string& user) {
    int count = 0;
    for (int i = 0; i < 300; ++i)
      count += portal.Shown("count: 1 no_learning: true user_id: '" + user + "'")[0] != "item0";
    return count;
  };
  EXPECT_GT(explored("regular"), 3 * explored("newcomer") + 30);
}

TEST(ForYou, ASessionAndAnotherUserMergeIntoAnAccount) {
  Newsroom portal("kind: FOR_YOU");
  portal.Add("a", "title: 'Chess final tonight'");
  portal.Add("b", "title: 'Chess final postponed'");
  portal.Add("muted", "topics: 'golf'");
  portal.SetUser("id: 'ann' attributes { key: 'city' value: 'Ribe' }");
  portal.SetUser("id: 'cookie' muted_topics: 'golf' attributes { key: 'city' value: 'Unknown' }");
  portal.Do("read", "ann", {"item1"});
  portal.Do("read", "s", {"a"}, "session_id");
  portal.Do("dislike", "s", {"item2"}, "session_id");
  for (int retry = 0; retry < 2; ++retry) {
    const auto results =
        portal
            .Call(&Engine::MergeUsers, R"(merges { user_id: 'ann' from_session_id: 's' }
        merges { user_id: 'ann' from_user_id: 'cookie' } merges { user_id: 'ann' })")
            .results();
    EXPECT_EQ(results[0].outcome(), v1::WriteResult::ACCEPTED);
    EXPECT_EQ(results[1].outcome(), v1::WriteResult::ACCEPTED);
    EXPECT_THAT(results[2].reason(), HasSubstr("from_session_id"));
  }
  const auto users = portal.Call(&Engine::ListUsers, "").users();
  ASSERT_THAT(users, SizeIs(1));
  EXPECT_THAT(users[0].recent_item_ids(), ElementsAre("a", "item1"));
  EXPECT_EQ(users[0].attributes().at("city"), "Ribe");
  EXPECT_GT(portal.Added("reader_content", "b", kAnn), 0.5);
  EXPECT_THAT(portal.Shown("user_id: 'ann' candidate_ids: ['a', 'muted', 'item2']"), IsEmpty());
  EXPECT_THAT(portal.Shown("session_id: 's' candidate_ids: ['a', 'item2']"), SizeIs(2));
}

TEST(Signals, LearnTheirWeightsEvenWhereTheyGoTogether) {
  for (const double lift : {0.0, 2.0}) {
    Portal portal(
        "modules { name: 'home' signals: [SESSION_CONTENT, COMMENTED_TAGS, READER_CONTENT] "
        "exclude_read: true }");
    for (size_t i = 0; i < 60; ++i)
      portal.Upsert(absl::StrCat("id: '", ItemId(i), "' topics: '", i % 6, "'"));
    Random random(5);
    double predicted[2] = {};
    double due[2] = {};
    for (int visit = 0; visit < 3000; ++visit, portal.now += kSecond) {
      const size_t read = random.Below(60);
      const std::string user = absl::StrCat("user_id: '", visit, "'");
      portal.Report(Text{"type: 'read' item_id: '" + ItemId(read) + "' " + user});
      const auto reply = portal.Recommend("count: 15 " + user);
      std::vector<v1::Event> clicks;
      for (int slot = 0; slot < reply.items_size(); ++slot) {
        const bool is_like = NumberOf(reply.items(slot).item_id()) % 6 == read % 6;
        const double chance = Sigmoid(-3.5 + lift * is_like);
        if (random.Uniform() < chance) clicks.push_back(EventOn(reply, slot));
        if (visit < 2500) continue;
        predicted[is_like] += reply.items(slot).ctr();
        due[is_like] += chance;
      }
      portal.Send(clicks);
    }
    for (const int is_like : {0, 1})
      EXPECT_NEAR(predicted[is_like] / due[is_like], 1, 0.35) << lift << " " << is_like;
  }
}

TEST(Signals, AreTheSameAfterAPowerCutAtAnyPoint) {
  constexpr char kConfig[] =
      "modules { name: 'home' kind: FOR_YOU } modules { name: 'talk' kind: COMMENTS }";
  const auto store = std::make_shared<FaultyStore>();
  Portal portal(kConfig, 1, store);
  portal.AddItems(30, 0, "topics: 'all' title: 'alike'");
  Random random(6);
  const auto signals = [&](Portal& of) {
    std::map<std::string, double> all;
    for (const std::string request :
         {"user_id: '0'", "user_id: '1'", "module: 'talk' user_id: '2'"}) {
      const auto reply =
          of.Recommend("dry_run: true explain: true " + request + At("time", portal.now - kStart));
      for (const auto& item : reply.items()) {
        for (const auto& part : item.explanation().contributions()) {
          if (part.name() != "item" && part.name() != "recency")
            all[request + item.item_id() + part.name()] = part.log_odds();
        }
      }
    }
    return all;
  };
  for (int step = 1; step <= 40; ++step, portal.now += 50 * kSecond) {
    std::vector<v1::Event> events(600);
    for (v1::Event& event : events) {
      event = Text{absl::StrCat("type: '",
                                std::array{"read", "read", "comment", "like"}[random.Below(4)],
                                "' user_id: '", random.Below(2000), "' item_id: '",
                                ItemId(random.Below(30)), "'", At("time", portal.now - kStart))};
    }
    portal.Send(events);
    portal.Call(&Engine::MergeUsers,
                absl::StrCat("merges { user_id: '0' from_user_id: '", 3 + step, "' }"));
    if (step % 3 != 0) continue;
    Portal restarted(kConfig, 1, store->AfterPowerCut());
    const auto before = signals(portal);
    auto after = signals(restarted);
    ASSERT_GT(before.size(), 50);
    for (const auto& [name, log_odds] : before)
      ASSERT_NEAR(after[name], log_odds, 1e-3) << name << " at step " << step;
  }
  EXPECT_GE(portal.Metric("lede_checkpoints_total"), 3);
}

}  // namespace
}  // namespace lede::testing
