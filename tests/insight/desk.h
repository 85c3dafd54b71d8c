#pragma once

#include <map>

#include "catalog/item_table.h"
#include "gmock/gmock.h"
#include "insight/insights.h"
#include "lede/random.h"
#include "lede/stored/journal.pb.h"
#include "lede/v1/insights.pb.h"

namespace lede {

// The start of a week.
inline constexpr Micros kStart = 2900 * (7 * kDay);

inline std::string Name(absl::string_view kind, uint64_t number) {
  return absl::StrCat(kind, number);
}

inline stored::Context On(const std::string& device) {
  stored::Context context;
  context.add_breakdown_names("device");
  context.add_breakdown_values(device);
  return context;
}

// Feeds Insights as the learner does.
struct Desk {
  void Publish(const std::string& id, const std::vector<std::string>& topics = {},
               Micros life = 0) {
    v1::Item item;
    item.set_id(id);
    item.set_title("On " + id);
    for (const std::string& topic : topics) item.add_topics(topic);
    if (life != 0) *item.mutable_expire_time() = ToTimestamp(now + life);
    ASSERT_TRUE(items.Upsert(item, now).ok());
  }

  void Show(const std::vector<std::string>& ids, const stored::Context& context = {},
            const std::string& module = "home") {
    stored::Decision decision;
    decision.set_module(module);
    for (const std::string& id : ids) decision.add_items(KeyOfItem(id));
    *decision.mutable_context() = context;
    insights->Observe(decision, now);
  }

  void Report(const std::string& type, const std::string& id, const std::string& user = "",
              const stored::Context& context = {}, Micros ago = 0) {
    stored::Events events;
    if (type != "read") events.set_module("home");
    *events.mutable_context() = context;
    stored::Event& event = *events.add_events();
    event.set_type(type);
    event.set_item(KeyOfItem(id));
    event.set_user_id(user);
    event.set_time(now - ago);
    insights->Observe(events, now, items);
  }

  void Wait(Micros time) { insights->Tick(now += time, items); }

  // Returns how many rows changed.
  int Save() {
    int changes = 0;
    insights->Save([&](const std::string& key, std::optional<std::string> value) {
      ++changes;
      rows.erase(key);
      if (value) rows[key] = *std::move(value);
    });
    return changes;
  }

  void Restart() {
    Save();
    insights = std::make_unique<Insights>();
    for (const auto& [key, value] : rows) ASSERT_TRUE(insights->Restore(key, value).ok());
  }

  v1::GetTrafficResponse Traffic(Micros period = kHour, const std::string& attribute = "",
                                 const std::string& value = "",
                                 const std::string& module = "home") const {
    v1::GetTrafficRequest request;
    request.set_module(module);
    request.mutable_period()->set_seconds(period / kSecond);
    request.mutable_slice()->set_attribute(attribute);
    request.mutable_slice()->set_value(value);
    v1::GetTrafficResponse response;
    EXPECT_EQ(insights->GetTraffic(request, response, items, now), absl::OkStatus());
    return response;
  }

  v1::GetTrendsResponse Trends(Micros period = 15 * kMinute) const {
    v1::GetTrendsRequest request;
    request.mutable_period()->set_seconds(period / kSecond);
    v1::GetTrendsResponse response;
    EXPECT_EQ(insights->GetTrends(request, response, items, now), absl::OkStatus());
    return response;
  }

  v1::GetAudienceResponse Audience(const std::vector<std::string>& topics = {}) const {
    v1::GetAudienceRequest request;
    for (const std::string& topic : topics) request.add_topics(topic);
    v1::GetAudienceResponse response;
    EXPECT_EQ(insights->GetAudience(request, response), absl::OkStatus());
    return response;
  }

  Micros now = kStart;
  ItemTable items;
  std::unique_ptr<Insights> insights = std::make_unique<Insights>();
  std::map<std::string, std::string> rows;
};

}  // namespace lede
