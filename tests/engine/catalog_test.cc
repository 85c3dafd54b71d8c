#include <set>

#include "tests/support/portal.h"

namespace lede::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using v1::WriteResult;

v1::Item OnlyItem(Portal& portal) {
  v1::Item item = portal.Call(&Engine::ListItems, "").items(0);
  item.clear_update_time();
  return item;
}

template <typename Message>
void ExpectMessage(const Message& actual, const std::string& expected) {
  EXPECT_EQ(actual.DebugString(), Message(Text{expected}).DebugString());
}

TEST(Catalog, AnUpsertKeepsWhatItOmitsAndWhatWasLearned) {
  Portal portal;
  portal.Upsert(
      "id: 'a' title: 'One' url: 'u' topics: ['x', 'y'] pools: 'p' publish_time { seconds: 5 "
      "nanos: 9 }"
      "attributes { key: 'paywall' value: 'yes' } attributes { key: 'language' value: 'da' }");
  portal.Report(EventOn(portal.Recommend()));
  portal.Upsert(
      "id: 'a' title: 'Two' topics: 'z' publish_time { seconds: 6 } "
      "attributes { key: 'edition' value: 'north' } clear_fields: ['url', 'attributes.language']");
  ExpectMessage(OnlyItem(portal),
                "id: 'a' title: 'Two' topics: 'z' pools: 'p' publish_time { seconds: 6 } "
                "attributes { key: 'paywall' value: 'yes' } "
                "attributes { key: 'edition' value: 'north' }");
  EXPECT_EQ(portal.Stats("a").click_count(), 1);
}

TEST(Catalog, LateWebhooksAreStale) {
  Portal portal;
  const auto upsert = [&](const std::string& title, Micros time) {
    return portal.Upsert("id: 'a' title: '" + title + "'" + At("update_time", time)).outcome();
  };
  const auto erase = [&](Micros time) {
    return portal.Call(&Engine::DeleteItems, "ids: 'a'" + At("update_time", time))
        .results(0)
        .outcome();
  };
  EXPECT_EQ(upsert("second", 20), WriteResult::ACCEPTED);
  EXPECT_EQ(upsert("second", 20), WriteResult::ACCEPTED);
  EXPECT_EQ(upsert("first", 10), WriteResult::STALE);
  EXPECT_EQ(erase(15), WriteResult::STALE);
  EXPECT_EQ(OnlyItem(portal).title(), "second");
  EXPECT_EQ(erase(20), WriteResult::ACCEPTED);
  EXPECT_EQ(upsert("second", 20), WriteResult::STALE);
  EXPECT_THAT(portal.Shown(), IsEmpty());
  EXPECT_EQ(upsert("third", 30), WriteResult::ACCEPTED);
  EXPECT_THAT(portal.Shown(), ElementsAre("a"));
}

TEST(Catalog, ARetractionThatOvertakesItsStoryStands) {
  Portal portal;
  portal.Shown();
  portal.Call(&Engine::DeleteItems, "ids: 'a'");
  const WriteResult result = portal.Upsert("id: 'a'" + At("update_time", -kSecond));
  EXPECT_EQ(result.outcome(), WriteResult::STALE);
  EXPECT_THAT(result.reason(), HasSubstr("deleted at 2027-01-15T08:00:00Z"));
  EXPECT_THAT(portal.Call(&Engine::ListItems, "").items(), IsEmpty());
}

TEST(Catalog, ABadEntryIsNamedAndTheRestGoThrough) {
  Portal portal("factor_count: 2");
  const auto items = portal.Call(
      &Engine::UpsertItems,
      "items { title: 'no id' } items { id: 'good' } items { id: 'b' clear_fields: 'id' } "
      "items { id: 'c' expire_time { nanos: -1 } } "
      "items { id: 'd' publish_time { seconds: 9 } expire_time { seconds: 8 } } "
      "items { id: 'e' text: '" +
          std::string(1 << 20, 'x') + "' }");
  const auto reasons = [](const auto& response) {
    std::vector<std::string> all;
    for (const WriteResult& result : response.results()) {
      EXPECT_EQ(result.outcome(),
                result.reason().empty() ? WriteResult::ACCEPTED : WriteResult::INVALID);
      all.push_back(result.reason());
    }
    return all;
  };
  EXPECT_THAT(reasons(items),
              ElementsAre(HasSubstr("id is empty"), "", HasSubstr("clear_fields names \"id\""),
                          HasSubstr("expire_time is not a time"), HasSubstr("before publish_time"),
                          HasSubstr("shorten its text")));
  EXPECT_THAT(portal.Shown(), ElementsAre("good"));
  const auto users = portal.Call(&Engine::UpsertUsers,
                                 "users { id: 'a' factors: 1 } users { id: 'b' factors: [1, inf] } "
                                 "users { id: 'c' factors: [1, 2] }");
  EXPECT_THAT(reasons(users),
              ElementsAre(HasSubstr("factor_count is 2"), HasSubstr("factors[1] is inf"), ""));
}

TEST(Catalog, UsersAreMergedListedAndDeleted) {
  Portal portal("factor_count: 2");
  portal.AddItems(60);
  portal.Call(&Engine::UpsertUsers,
              "users { id: 'u' factors: [1, 2] } users { id: 'u' factors: [3, 4] } "
              "users { id: 'u' attributes { key: 'k' value: 'v' } }");
  for (const int item : {0, 1, 0}) {
    portal.now += kSecond;
    portal.Report(EventOn(portal.Recommend("user_id: 'u' candidate_ids: '" + ItemId(item) + "'")));
  }
  const auto user = [&] { return portal.Call(&Engine::ListUsers, "").users(0); };
  ExpectMessage(user(),
                "id: 'u' factors: [3, 4] attributes { key: 'k' value: 'v' } "
                "recent_item_ids: ['item0', 'item1']");
  const auto everything = portal.Recommend("user_id: 'u'");
  for (int slot = 0; slot < 60; ++slot) portal.Report(EventOn(everything, slot));
  EXPECT_EQ(user().recent_item_ids_size(), 50);
  EXPECT_EQ(user().recent_item_ids(49), everything.items(10).item_id());

  portal.Call(&Engine::DeleteUsers, "ids: 'u'");
  EXPECT_THAT(portal.Call(&Engine::ListUsers, "").users(), IsEmpty());
  portal.Call(&Engine::UpsertUsers, "users { id: 'u' }");
  ExpectMessage(user(), "id: 'u'");
}

TEST(Catalog, PagesCoverEverythingOnceWhileItChanges) {
  Portal portal;
  portal.AddItems(3000);
  v1::UpsertUsersRequest users;
  for (size_t i = 0; i < 3000; ++i) users.add_users()->set_id(ItemId(i));
  Value(portal.engine().Call(&Engine::UpsertUsers, users));

  const auto count = [&](auto list, auto erase, auto entries) {
    std::multiset<std::string> seen;
    std::string token;
    do {
      const auto page = portal.Call(list, "page_size: 70 page_token: '" + token + "'");
      for (const auto& entry : entries(page)) seen.insert(entry.id());
      portal.Call(erase, "ids: '" + entries(page).rbegin()->id() + "'");
      token = page.next_page_token();
    } while (!token.empty());
    EXPECT_EQ(std::set(seen.begin(), seen.end()).size(), seen.size());
    return seen.size();
  };
  EXPECT_EQ(count(
                &Engine::ListItems, &Engine::DeleteItems,
                [](auto& page) -> auto& { return page.items(); }),
            3000);
  EXPECT_EQ(count(
                &Engine::ListUsers, &Engine::DeleteUsers,
                [](auto& page) -> auto& { return page.users(); }),
            3000);
  EXPECT_THROW(portal.Call(&Engine::ListItems, "page_token: 'aXRlbTEyMzQ1Njc4'"),
               std::runtime_error);
}

TEST(Stats, ListsLiveItemsBestFirst) {
  Portal portal;
  portal.AddItems(2, 0, "title: 'A title'");
  portal.Upsert("id: 'embargoed'" + At("publish_time", kDay));
  portal.Report(EventOn(portal.Recommend("candidate_ids: 'item1'")));
  const auto stats = portal.Call(&Engine::GetItemStats, "module: 'home'");
  ASSERT_EQ(stats.items_size(), 2);
  EXPECT_EQ(stats.items(0).item_id(), "item1");
  EXPECT_EQ(stats.items(0).title(), "A title");
  EXPECT_LT(stats.items(1).estimated_ctr(), stats.items(0).estimated_ctr());
}

}  // namespace
}  // namespace lede::testing
