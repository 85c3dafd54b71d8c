#pragma once

#include "absl/strings/str_cat.h"
#include "tests/support/portal.h"

namespace lede::testing {

// A portal whose module "home" is as given, with forty stories that have nothing in common.
class Newsroom : public Portal {
 public:
  explicit Newsroom(const std::string& module, const std::string& rest_of_config = "",
                    std::shared_ptr<Store> store = NewMemoryStore())
      : Portal(absl::StrCat("modules { name: 'home' ", module, " } ", rest_of_config), 1,
               std::move(store)) {
    std::string items;
    for (size_t i = 0; i < 40; ++i)
      absl::StrAppend(&items, "items { id: '", ItemId(i), "' title: 'the filler", i, "' ",
                      At("publish_time", 0), " }");
    Call(&Engine::UpsertItems, items);
  }

  // Older than the forty, so that only a signal puts it first.
  void Add(const std::string& id, const std::string& fields = "") {
    ASSERT_EQ(Upsert(absl::StrCat("id: '", id, "' ", fields, At("publish_time", -kHour))).reason(),
              "");
  }
  void SetUser(const std::string& fields) {
    ASSERT_EQ(Call(&Engine::UpsertUsers, "users {" + fields + "}").results(0).reason(), "");
  }

  // Reports, in one call, that a user did something with each item in turn.
  void Do(const std::string& type, const std::string& user, const std::vector<std::string>& items,
          const char* field = "user_id") {
    std::vector<v1::Event> events;
    events.reserve(items.size());
    for (const std::string& item : items) {
      now += kSecond;
      events.push_back(Text{absl::StrCat("type: '", type, "' ", field, ": '", user, "' item_id: '",
                                         item, "'", At("time", now - kStart))});
    }
    Send(events);
  }
  void AllDo(int users, const std::string& type, const std::vector<std::string>& items) {
    for (int i = 0; i < users; ++i) Do(type, absl::StrCat("extra", ++extras_), items);
  }

  v1::RecommendedItem Best(const std::string& request) {
    return Recommend("dry_run: true explain: true count: 1 " + request).items(0);
  }

  // The log-odds that one contribution gives an item, which must be eligible.
  double Added(const std::string& name, const std::string& item, const std::string& request) {
    const auto reply = Recommend(
        absl::StrCat("dry_run: true explain: true candidate_ids: '", item, "' ", request));
    if (reply.items().empty()) throw std::logic_error(item + " is not eligible");
    for (const v1::Contribution& part : reply.items(0).explanation().contributions()) {
      if (part.name() == name) return part.log_odds();
    }
    return 0;
  }

 private:
  int extras_ = 0;
};

}  // namespace lede::testing
