#include <set>

#include "tests/engine/faulty_store.h"
#include "tests/support/portal.h"

namespace lede::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::UnorderedElementsAre;

std::string Config(const std::string& list, const std::string& policy = "caller_order") {
  return "journal { probabilities_per_second: 0 } modules { name: 'side' } modules { name: 'home' "
         "policy { name: '" +
         policy + "' } list { " + list + " } }";
}

// Item n is about topic n / 4.
void Stock(Portal& portal) {
  for (size_t topic = 0; topic < 3; ++topic)
    portal.AddItems(4, 4 * topic, "topics: 't" + std::to_string(topic) + "'");
}

std::string InOrder(int count) {
  std::string request = "count: " + std::to_string(count);
  for (int i = 0; i < 12; ++i) request += " candidate_ids: '" + ItemId(i) + "'";
  return request;
}

TEST(List, CapsHoldEvenIfTheListFallsShort) {
  Portal portal(Config("max_per_topic: 2"));
  Stock(portal);
  EXPECT_THAT(portal.Shown(InOrder(9)),
              ElementsAre("item0", "item1", "item4", "item5", "item8", "item9"));
}

TEST(List, AShortPageHasAnotherAfterIt) {
  Portal portal(Config("max_per_topic: 2"));
  Stock(portal);
  const std::string token = portal.Recommend("paged: true").next_page_token();
  const auto last = portal.Recommend("page_token: '" + token + "'");
  EXPECT_EQ(last.items_size(), 6);
  EXPECT_EQ(last.next_page_token(), "");
}

TEST(List, CapsLeaveALargePoolsListWhole) {
  Portal portal(Config("max_per_topic: 1", "ucb"));
  for (size_t first = 0; first < 40'000; first += 10'000)
    portal.AddItems(10'000, first, "topics: 'a'");
  portal.AddItems(1, 17'000, "topics: 'b'");
  EXPECT_EQ(portal.Shown("count: 2 dry_run: true").size(), 2);
}

TEST(List, DiversityKeepsTheBestAndMixesTheRest) {
  const auto topics = [](const std::string& diversity) {
    Portal portal(Config("diversity: " + diversity));
    Stock(portal);
    std::vector<size_t> found;
    for (const std::string& id : portal.Shown(InOrder(4))) found.push_back(NumberOf(id) / 4);
    return found;
  };
  EXPECT_THAT(topics("0"), ElementsAre(0, 0, 0, 0));
  EXPECT_THAT(topics("0.35"), ElementsAre(0, 1, 0, 0));
  EXPECT_THAT(topics("1"), ElementsAre(0, 1, 2, 0));
}

TEST(List, NearCopiesAreShownOnceOnAPage) {
  Portal portal(Config("suppress_near_copies: true"));
  const std::string wire =
      " text: 'The island ferry sailed again on Monday after engineers replaced both cracked "
      "propeller shafts, ending six weeks in which residents relied upon helicopters for "
      "medicine, post and fresh food, the harbour authority said in a statement.'";
  portal.Upsert("id: 'item0' title: 'Ferry returns'" + wire);
  portal.Upsert("id: 'item1' title: 'Island ferry returns'" + wire);
  portal.Upsert(
      "id: 'item2' title: 'Ferry fares to rise' text: 'The island ferry will cost more.'");
  portal.Upsert("id: 'item3' title: 'FERRY FARES TO RISE!'");
  portal.AddItems(2, 4);
  EXPECT_THAT(portal.Shown(InOrder(9)), ElementsAre("item0", "item2", "item4", "item5"));
  const auto page = portal.Call(&Engine::BatchRecommend,
                                "distinct: true requests { module: 'side' count: 1 candidate_ids: "
                                "'item1' } requests { module: 'home' " +
                                    InOrder(2) + "}");
  EXPECT_THAT(IdsOf(page.responses(1)), ElementsAre("item2", "item4"));
}

TEST(List, SerendipityReachesOutsideWhatAReaderClicks) {
  Portal portal(Config("serendipity: 0.3"));
  Stock(portal);
  portal.Report(EventOn(portal.Recommend("user_id: 'ann' " + InOrder(1))));
  int surprises = 0;
  for (int i = 0; i < 1000; ++i) {
    surprises += portal.Shown("user_id: 'ann' " + InOrder(3)).back() == "item4";
    ASSERT_EQ(portal.Shown("user_id: 'stranger' " + InOrder(3)).back(), "item2");
  }
  EXPECT_NEAR(surprises, 300, 55);
}

TEST(List, VarietyMovesOnFromWhatAReaderKeepsSeeing) {
  const auto topics_seen = [](const std::string& variety) {
    Portal portal(
        "modules { name: 'home' model { kind: MOST_POPULAR } policy { name: 'ucb' "
        "random_share: 0 } list { variety: " +
        variety +
        " } } "
        "journal { probabilities_per_second: 0 }");
    Stock(portal);
    for (int i = 0; i < 3000; ++i) {
      const auto reply = portal.Recommend("count: 1 candidate_ids: '" + ItemId(i % 12) + "'");
      if (i / 12 % (i % 12 < 4 ? 4 : 10) == 0) portal.Report(EventOn(reply));
    }
    std::set<size_t> seen;
    for (int visit = 0; visit < 5; ++visit) {
      for (const auto& id : portal.Shown("count: 2 user_id: 'ann'")) seen.insert(NumberOf(id) / 4);
    }
    return seen.size();
  };
  EXPECT_EQ(topics_seen("0"), 1);
  EXPECT_EQ(topics_seen("0.8"), 3);
}

constexpr char kStory[] =
    "id: 'a' title: 'Own' url: 'own' variants { id: 'dull' } variants { id: 'bold' title: 'Bold' }";

// Returns how often 'bold' was shown. The story's rate falls tenfold meanwhile.
int TestHeadlines(Portal& portal, int visits, double lift_of_bold, uint64_t seed = 1) {
  Random random(seed);
  int bold = 0;
  for (int i = 0; i < visits; ++i, portal.now += kSecond) {
    const auto reply = portal.Recommend("count: 1");
    const bool is_bold = reply.items(0).variant_id() == "bold";
    bold += is_bold;
    if (random.Uniform() < 0.4 * std::pow(0.1, 1.0 * i / visits) * (is_bold ? lift_of_bold : 1))
      portal.Report(EventOn(reply));
  }
  return bold;
}

TEST(Headlines, AListShowsOneVariantAndSaysWhich) {
  Portal portal;
  portal.Upsert(kStory);
  std::set<std::string> seen;
  for (int i = 0; i < 40; ++i) {
    const std::string request = "user_id: 'u" + std::to_string(i) + "'";
    const auto reply = portal.Recommend(request);
    ASSERT_EQ(reply.items_size(), 1);
    seen.insert(reply.items(0).variant_id() + reply.items(0).title() + reply.items(0).url());
    ASSERT_EQ(portal.Recommend(request).items(0).variant_id(), reply.items(0).variant_id());
    const std::string retried = "request_id: 'r" + std::to_string(i) + "'";
    ASSERT_EQ(portal.Recommend(retried).DebugString(), portal.Recommend(retried).DebugString());
  }
  EXPECT_THAT(seen, UnorderedElementsAre("dullOwnown", "boldBoldown"));
  EXPECT_NEAR(portal.Call(&Engine::ReadLog, "").decisions(0).slots(0).variant_probability(), 0.5,
              0.01);
  EXPECT_EQ(portal.Upsert("id: 'a' variants { id: 'x' } variants { id: 'x' }").outcome(),
            v1::WriteResult::INVALID);
  portal.Upsert("id: 'a' clear_fields: 'variants'");
  EXPECT_EQ(portal.Recommend().items(0).variant_id(), "");
  EXPECT_EQ(portal.Stats("a").variants_size(), 0);
}

TEST(Headlines, TheBetterOneTakesOverAndKeepsItsRecord) {
  const auto store = std::make_shared<FaultyStore>();
  Portal portal(Config("", "lifetime"), 1, store);
  portal.Upsert(kStory);
  const int bold = TestHeadlines(portal, 4000, 1.6);
  EXPECT_GT(bold, 3300);
  portal.Report(EventOn(portal.Recommend(), 0, "share"));
  const v1::ItemStats stats = portal.Stats("a");
  EXPECT_GT(stats.variants(1).chance_of_being_best(), 0.95);
  EXPECT_EQ(stats.variants(0).click_count() + stats.variants(1).click_count(), stats.click_count());
  EXPECT_NEAR(stats.variants(1).impression_count(), bold, 1);
  EXPECT_EQ(Portal(Config("", "lifetime"), 1, store->AfterPowerCut()).Stats("a").DebugString(),
            stats.DebugString());

  portal.Upsert(
      "id: 'a' variants { id: 'bold' title: 'Bold' } variants { id: 'dull' title: 'New' }");
  const v1::ItemStats changed = portal.Stats("a");
  EXPECT_EQ(changed.variants(0).click_count(), stats.variants(1).click_count());
  EXPECT_EQ(changed.variants(1).click_count(), 0);
  EXPECT_GT(changed.variants(1).chance_of_being_best(), 0.1);
}

TEST(Headlines, ACachedPageIsNotManyDraws) {
  const auto chance_of_bold = [](int pages, double lift_of_bold) {
    Portal portal(Config("", "lifetime"));
    portal.Upsert(kStory);
    Random random(2);
    for (int page = 0; page < pages; ++page, portal.now += kMinute) {
      const auto reply = portal.Recommend("cacheable: true");
      const double rate = 0.1 * (reply.items(0).variant_id() == "bold" ? lift_of_bold : 1);
      std::vector<v1::Event> events;
      for (int view = 0; view < 400; ++view) {
        events.push_back(EventOn(reply, 0, random.Uniform() < rate ? "click" : "impression"));
        events.back().set_page_view_id(std::to_string(view));
      }
      portal.Send(events);
    }
    return portal.Stats("a").variants(1).chance_of_being_best();
  };
  EXPECT_NEAR(chance_of_bold(2, 1), 0.5, 0.01);
  EXPECT_GT(chance_of_bold(40, 1.5), 0.9);
  EXPECT_LT(chance_of_bold(40, 0.6), 0.1);
}

TEST(Headlines, AnAgeingStoryDoesNotCrownAnEqualHeadline) {
  int crowned = 0;
  for (int seed = 0; seed < 40; ++seed) {
    Portal portal(Config("", "lifetime"), seed);
    portal.Upsert(kStory);
    TestHeadlines(portal, 2000, 1, seed);
    crowned += std::abs(portal.Stats("a").variants(0).chance_of_being_best() - 0.5) > 0.475;
  }
  EXPECT_LE(crowned, 5);
}

}  // namespace
}  // namespace lede::testing
