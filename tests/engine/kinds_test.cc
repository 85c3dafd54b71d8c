#include <set>

#include "base/logistic.h"
#include "lede/random.h"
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
constexpr char kOnPage[] = "context_item_id: 'page'";

std::string ErrorOf(Portal& portal, const std::string& request) {
  return portal.engine()
      .Call(&Engine::Recommend, portal.Complete(Text{request}))
      .status()
      .ToString();
}

TEST(Related, IsRelevantButNeverANearCopy) {
  for (const std::string content : {"WORDS", "TAGS", "EMBEDDING"}) {
    Newsroom portal("kind: RELATED content: " + content, "embedding_width: 2");
    const std::string text =
        "topics: 'sea' text: 'A storm sank three boats in Ribe harbour late on Sunday, and divers "
        "worked all night to raise them before the tide turned";
    portal.Add("page", "title: 'Storm sinks boats' embedding: [1, 0] " + text + "'");
    portal.Add("wire copy", "title: 'Boats lost in storm' embedding: [1, 0.5] " + text + " again'");
    portal.Add("same title",
               "title: 'STORM sinks boats!' topics: 'sea' embedding: [1, 0.5] text: 'More soon'");
    portal.Add("translation", "title: 'Sturm versenkt Boote' topics: 'sea' embedding: [2, 0.01]");
    portal.Add(
        "follow-up",
        "title: 'Ribe harbour counts the cost of the storm' topics: 'sea' embedding: [1, 0.7]");
    portal.Add("unrelated", "title: 'The budget passes' topics: 'tax' embedding: [0, 1]");
    for (const char* item : {"wire copy", "item1"}) portal.AllDo(5, "read", {"page", item});
    portal.AllDo(1, "read", {"page", "item2"});
    EXPECT_THAT(portal.Shown(kOnPage), UnorderedElementsAre("follow-up", "item1")) << content;
    EXPECT_THAT(portal.Shown("context_item_id: 'unknown'"), IsEmpty());
    EXPECT_THAT(ErrorOf(portal, ""), HasSubstr("context_item_id is empty"));
  }
}

TEST(Related, DependsOnTheReaderToo) {
  Newsroom portal("kind: RELATED");
  portal.Add("page", "title: 'Harbour storm today'");
  for (const std::string taste : {"insurance", "sailing"}) {
    portal.Add(taste, "title: 'Storm and " + taste + "'");
    portal.Add("old " + taste, "title: '" + taste + "'");
    portal.Do("read", taste + " fan", {"old " + taste});
  }
  for (const std::string taste : {"insurance", "sailing"})
    EXPECT_EQ(portal.Best("user_id: '" + taste + " fan' " + kOnPage).item_id(), taste);
}

TEST(Related, CanSetPopularityAside) {
  for (const std::string correction : {"NO_CORRECTION", "RATIO", "ODDS_RATIO"}) {
    Newsroom portal("kind: RELATED popularity_correction: " + correction);
    for (const char* id : {"page", "hit", "niche"}) portal.Add(id);
    portal.AllDo(30, "read", {"page", "hit"});
    portal.AllDo(10, "read", {"page", "niche"});
    portal.AllDo(300, "read", {"hit"});
    EXPECT_EQ(portal.Best(kOnPage).item_id(), correction == "NO_CORRECTION" ? "hit" : "niche");
  }
}

TEST(Network, ARestrictedItemReachesNobodyElseByAnyRoute) {
  Newsroom portal("kind: NETWORK", R"(modules { name: 'plain' policy { name: 'uniform' } }
      modules { name: 'you' kind: FOR_YOU } modules { name: 'related' kind: RELATED }
      modules { name: 'talk' kind: COMMENTS } modules { name: 'mail' kind: NEWSLETTER })");
  portal.Add("page", "title: 'Wedding plans made'");
  portal.Add("secret", "title: 'Our wedding' producer_id: 'bo' visibility: CONNECTIONS");
  portal.Add("secret", "text: 'An edit keeps it restricted'");
  portal.SetUser("id: 'ann' follows: ['cy', 'bo']");
  portal.SetUser("id: 'eve' follows: 'ann'");
  portal.SetUser("id: 'bo' follows: ['eve', 'bo']");
  for (const std::string module : {"home", "plain", "you", "related", "talk", "mail"}) {
    for (const std::string extra : {"", "candidate_ids: 'secret'", "exact: true dry_run: true"}) {
      const std::string request = absl::StrCat("module: '", module, "' ", kOnPage, " ", extra, " ");
      for (const char* reader : {kAnn, "user_id: 'bo'"})
        EXPECT_THAT(portal.Shown(request + reader), Contains("secret")) << request << reader;
      for (const char* reader :
           {"", "user_id: 'eve'", "session_id: 'ann'", "session_id: 'bo'",
            "user_id: 'ann' cacheable: true", "user_id: 'ann' no_personalization: true"}) {
        EXPECT_THAT(portal.Shown(request + reader), Not(Contains("secret"))) << request << reader;
      }
    }
  }
  const v1::RecommendedItem like_it =
      portal.Best("module: 'you' user_id: 'eve' recent_item_ids: 'secret' candidate_ids: 'page'");
  EXPECT_THAT(like_it.DebugString(), AllOf(HasSubstr("session_content"), Not(HasSubstr("secret")),
                                           Not(HasSubstr("Our wedding"))));

  EXPECT_THAT(portal.Shown("user_id: 'ann' request_id: 'r'"), ElementsAre("secret"));
  portal.SetUser("id: 'ann' remove_follows: 'bo' add_follows: 'di'");
  EXPECT_THAT(portal.Shown("user_id: 'ann' request_id: 'r'"), IsEmpty());
  EXPECT_THAT(portal.Upsert("id: 'secret' clear_fields: 'producer_id'").reason(),
              HasSubstr("producer_id is empty"));
  portal.Add("secret", "visibility: PUBLIC");
  EXPECT_THAT(portal.Shown("module: 'plain'"), Contains("secret"));
}

TEST(Network, LearnsProducersActionsAndTies) {
  Newsroom portal("kind: NETWORK");
  const auto post = [&](const std::string& id, size_t producer, bool is_share) {
    portal.Add(id, absl::StrCat("producer_id: 'p", producer, "' action: '",
                                is_share ? "share" : "post", "'"));
  };
  for (size_t i = 0; i < 40; ++i) post(ItemId(i), i % 4, i % 8 < 4);
  const std::string follows = "' follows: ['p0', 'p1', 'p2', 'p3']";
  Random random(1);
  for (int visit = 0; visit < 500; ++visit) {
    portal.SetUser(absl::StrCat("id: '", visit, follows));
    const auto reply = portal.Recommend(absl::StrCat("count: 30 user_id: '", visit, "'"));
    std::vector<v1::Event> clicks;
    for (int slot = 0; slot < reply.items_size(); ++slot) {
      const size_t item = NumberOf(reply.items(slot).item_id());
      if (random.Uniform() < Sigmoid(-3.0 + (item % 4 == 0) - (item % 8 < 4)))
        clicks.push_back(EventOn(reply, slot));
    }
    portal.Send(clicks);
  }
  portal.SetUser("id: 'ann" + follows);
  post("star post", 0, false);
  post("plain share", 1, true);
  for (const char* part : {"producer", "action"})
    EXPECT_GT(portal.Added(part, "star post", kAnn), portal.Added(part, "plain share", kAnn) + 0.4)
        << part;
  portal.Do("like", "ann", {"item1", "item5"});
  EXPECT_GT(portal.Added("tie_strength", "plain share", kAnn), 0.3);
  EXPECT_EQ(portal.Added("tie_strength", "star post", kAnn), 0);
}

TEST(Comments, FindsStoriesByTagsAndByCoCommenters) {
  Newsroom portal("kind: COMMENTS");
  for (const char* id : {"mine", "same tag"}) portal.Add(id, "topics: 'qubits'");
  portal.Do("comment", "ann", {"mine"});
  portal.Do("comment", "bo", {"mine", "item1"});
  portal.Do("read", "ann", {"item1"});
  EXPECT_GT(portal.Added("commented_tags", "same tag", kAnn), 0.5);
  EXPECT_GT(portal.Added("co_commenters", "item1", kAnn), 0.5);
  EXPECT_THAT(portal.Shown(kAnn), Not(Contains("mine")));
}

TEST(Comments, PredictsCommentsAndNotClicksAndEachShowingSucceedsOnce) {
  Newsroom portal("target_event: 'comment' policy { name: 'uniform' }");
  for (int visit = 0; visit < 1000; ++visit) {
    const auto reply = portal.Recommend("count: 1 candidate_ids: '" + ItemId(visit % 2) + "'");
    if (visit % 2 == 0) portal.Report(EventOn(reply));
    if (visit % 10 != 1) continue;
    for (const char* id : {"event_id: 'a'", "event_id: 'b'", "event_id: 'b'"})
      portal.Report(EventOn(reply, 0, "comment"), id);
  }
  EXPECT_EQ(portal.Stats("item0").click_count(), 500);
  EXPECT_LT(portal.Stats("item0").estimated_ctr(), 0.03);
  EXPECT_EQ(portal.Stats("item1").click_count(), 0);
  EXPECT_EQ(portal.Stats("item1").events().at("comment").count(), 200);
  EXPECT_NEAR(portal.Stats("item1").estimated_ctr(), 0.2, 0.03);
}

TEST(Newsletter, TakesClicksForAWeek) {
  Newsroom portal("kind: NEWSLETTER");
  const auto reply = portal.Recommend(kAnn);
  EXPECT_EQ(portal.Report(EventOn(reply, 0), At("time", 6 * kDay)), v1::EventResult::ACCEPTED);
  EXPECT_EQ(portal.Report(EventOn(reply, 1), At("time", 8 * kDay)), v1::EventResult::LATE);
}

TEST(Paging, NeverRepeatsWhileTheRankingAndTheCatalogChange) {
  Newsroom portal("kind: FOR_YOU");
  std::multiset<std::string> shown;
  v1::RecommendRequest request = Text{"count: 7 paged: true"};
  size_t pages = 0;
  do {
    const auto page = portal.Recommend(request);
    for (const std::string& id : IdsOf(page)) shown.insert(id);
    portal.Report(EventOn(page));
    if (++pages == 2) portal.Add("late");
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
  EXPECT_THAT(shown, SizeIs(41));
  EXPECT_THAT(std::set(shown.begin(), shown.end()), SizeIs(41));
  EXPECT_THAT(portal.Recommend("count: 7").next_page_token(), IsEmpty());
  EXPECT_THAT(ErrorOf(portal, "page_token: 'AAAAAAAAAAAAAAAAAAAAAA'"), HasSubstr("page_token"));
}

TEST(Explain, ContributionsAddUpAndARetryGetsTheSame) {
  Newsroom portal("kind: FOR_YOU spare_new_readers: false");
  portal.AllDo(5, "read", {"item1", "item2", "item3"});
  portal.Do("read", "ann", {"item1"});
  std::set<std::string> reasons;
  for (int i = 0; i < 20; ++i) {
    const std::string request =
        absl::StrCat("explain: true count: 8 user_id: 'ann' request_id: '", i, "'");
    const auto reply = portal.Recommend(request);
    EXPECT_EQ(portal.Recommend(request).DebugString(), reply.DebugString());
    for (const auto& item : reply.items()) {
      double sum = 0;
      for (const auto& part : item.explanation().contributions()) {
        sum += part.log_odds();
        EXPECT_NE(part.name(), "reader") << "the others leave " << part.log_odds();
      }
      EXPECT_NEAR(Sigmoid(sum), item.ctr(), 1e-3);
      reasons.insert(item.explanation().reason());
    }
  }
  EXPECT_THAT(reasons, Contains("exploring"));
}

TEST(LargePool, TheIndexAgreesWithAScanAndLosesNoEligibleItem) {
  Portal portal("modules { name: 'home' } modules { name: 'you' signals: SESSION_CONTENT }");
  Random random(1);
  for (size_t first = 0; first < 40'000; first += 10'000) {
    v1::UpsertItemsRequest request;
    for (size_t i = first; i < first + 10'000; ++i) {
      v1::Item& item = *request.add_items();
      item.set_id(ItemId(i));
      item.add_topics(absl::StrCat(i % 50));
      item.set_title(absl::StrCat("word", i / 2));
      (*item.mutable_attributes())["shard"] = absl::StrCat(i % 8000);
    }
    Value(portal.engine().Call(&Engine::UpsertItems, request));
  }
  for (int visit = 0; visit < 300; ++visit, portal.now += kSecond) {
    const auto reply = portal.Recommend("count: 20");
    std::vector<v1::Event> clicks;
    for (int slot = 0; slot < reply.items_size(); ++slot) {
      if (random.Uniform() <
          0.005 * static_cast<double>(NumberOf(reply.items(slot).item_id()) % 50))
        clicks.push_back(EventOn(reply, slot));
    }
    portal.Send(clicks);
  }
  const auto exact = portal.Recommend("count: 10 dry_run: true exact: true");
  EXPECT_NEAR(portal.Recommend("count: 10 dry_run: true").items(9).ctr(), exact.items(9).ctr(),
              0.005);
  EXPECT_THAT(portal.Shown("filter { key: 'shard' value: '7' }"), SizeIs(5));
  EXPECT_THAT(portal.Shown("candidate_ids: ['item3', 'item39999']"), SizeIs(2));
  EXPECT_THAT(portal.Shown("count: 1000"), SizeIs(1000));
  EXPECT_THAT(portal.Shown("count: 10 module: 'you' dry_run: true recent_item_ids: 'item1000'"),
              Contains("item1001"));

  const auto served = portal.Recommend("count: 10 request_id: 'r'");
  portal.Call(&Engine::DeleteItems, "ids: '" + served.items(0).item_id() + "'");
  EXPECT_THAT(portal.Shown("count: 10 request_id: 'r'"), SizeIs(9));
  portal.Upsert(absl::StrCat("id: 'new' topics: '", NumberOf(exact.items(0).item_id()) % 50, "'") +
                At("expire_time", kHour));
  EXPECT_THAT(portal.Shown("count: 500 dry_run: true"), Contains("new"));
  portal.now += kHour;
  EXPECT_THAT(portal.Shown("count: 500 dry_run: true"), Not(Contains("new")));
}

TEST(Kinds, ABadSettingIsRefusedByName) {
  for (const auto& [module, message] : std::vector<std::pair<std::string, std::string>>{
           {"signals: [TRENDING, TRENDING]", "signals has a name twice"},
           {"signals: 99", "unknown value"},
           {"kind: 99", "unknown value"},
           {"covisit_hops: 4", "covisit_hops is 4"},
           {"kind: RELATED signals: TRENDING", "CONTEXT_CONTENT"},
           {"limit_to: [UNLIMITED, FOLLOWS]", "UNLIMITED"},
           {"content: EMBEDDING", "embedding_width"},
           {"target_event: 'impression'", "target_event"},
           {"target_event: 'buy'", "event_types"}}) {
    EXPECT_THAT(Engine::Open(Text{"modules { name: 'm' " + module + " }"}, *NewMemoryStore())
                    .status()
                    .ToString(),
                HasSubstr(message));
  }
}

TEST(Kinds, AModuleAddedByAReloadKnowsTheItems) {
  Newsroom portal("");
  portal.Add("page", "title: 'Harbour storm today'");
  portal.Add("like", "title: 'Storm damage'");
  for (const std::string kind : {"RELATED", "FEATURED", "RELATED"}) {
    ASSERT_TRUE(
        portal.engine().Reconfigure(Text{"modules { name: 'home' kind: " + kind + " }"}).ok());
    EXPECT_THAT(portal.Shown(kOnPage), SizeIs(kind == "RELATED" ? 1 : 41));
  }
  portal.Add("like", "title: 'Budget passes'");
  EXPECT_THAT(portal.Shown(kOnPage), IsEmpty());
}

}  // namespace
}  // namespace lede::testing
