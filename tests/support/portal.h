#pragma once

#include <gmock/gmock.h>
#include <google/protobuf/text_format.h>
#include <gtest/gtest.h>

#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "base/micros.h"
#include "lede/engine.h"

namespace lede::testing {

inline constexpr Micros kStart = 1'800'000'000 * kSecond;

// Becomes whichever message it is assigned to.
struct Text {
  template <typename Message,
            typename = std::enable_if_t<std::is_base_of_v<google::protobuf::Message, Message>>>
  operator Message() const {
    Message message;
    if (!google::protobuf::TextFormat::ParseFromString(text, &message)) {
      throw std::invalid_argument("bad text format: " + text);
    }
    return message;
  }

  std::string text;
};

template <typename T>
T Value(absl::StatusOr<T> result) {
  if (!result.ok()) throw std::runtime_error(result.status().ToString());
  return *std::move(result);
}

inline std::vector<std::string> IdsOf(const v1::RecommendResponse& response) {
  std::vector<std::string> ids;
  for (const auto& item : response.items()) ids.push_back(item.item_id());
  return ids;
}

inline std::string ItemId(size_t number) { return "item" + std::to_string(number); }
inline size_t NumberOf(const std::string& item_id) { return std::stoul(item_id.substr(4)); }

inline v1::Event EventOn(const v1::RecommendResponse& decision, int slot = 0,
                         const std::string& type = "click") {
  v1::Event event;
  event.set_type(type);
  event.set_decision_id(decision.decision_id());
  event.set_item_id(decision.items(slot).item_id());
  return event;
}

// A real engine, by default under a client's clock, with short ways to call it. Calls that fail
// throw.
class Portal {
 public:
  explicit Portal(const std::string& config = "", uint64_t seed = 1,
                  std::shared_ptr<Store> store = NewMemoryStore())
      : Portal(config, {.client_clock = true, .seed = seed}, std::move(store)) {}

  Portal(const std::string& config, const EngineOptions& options, std::shared_ptr<Store> store)
      : store_(std::move(store)), engine_(Value(Engine::Open(Text{config}, *store_, options))) {}

  Engine& engine() { return *engine_; }

  void AddItems(size_t count, size_t first = 0, const std::string& fields = "") {
    v1::UpsertItemsRequest request;
    for (size_t i = first; i < first + count; ++i) {
      (*request.add_items() = v1::Item(Text{fields})).set_id(ItemId(i));
    }
    Value(engine_->Call(&Engine::UpsertItems, request));
  }

  v1::WriteResult Upsert(const std::string& item) {
    return Call(&Engine::UpsertItems, "items {" + item + "}").results(0);
  }

  template <typename Request, typename Response>
  Response Call(void (Engine::*method)(const Request&, Response&, Engine::Done),
                const std::string& request) {
    return Value(engine_->Call<Request>(method, Text{request}));
  }

  // Fills in the module, the count and the time if the request lacks them.
  v1::RecommendRequest Complete(v1::RecommendRequest request) const {
    if (request.module().empty()) request.set_module("home");
    if (request.count() == 0) request.set_count(100);
    if (!request.has_time()) *request.mutable_time() = ToTimestamp(now);
    return request;
  }

  v1::RecommendResponse Recommend(const v1::RecommendRequest& request) {
    return Value(engine_->Call(&Engine::Recommend, Complete(request)));
  }
  v1::RecommendResponse Recommend(const std::string& request = "") {
    return Recommend(v1::RecommendRequest(Text{request}));
  }
  std::vector<std::string> Shown(const std::string& request = "") {
    return IdsOf(Recommend(request));
  }

  v1::FeedbackResponse Send(const std::vector<v1::Event>& events) {
    v1::FeedbackRequest request;
    request.mutable_events()->Add(events.begin(), events.end());
    return Value(engine_->Call(&Engine::Feedback, request));
  }

  // `extra` is laid over the event.
  v1::EventResult::Outcome Report(v1::Event event, const std::string& extra = "") {
    event.MergeFrom(v1::Event(Text{extra}));
    return Send({event}).results(0).outcome();
  }

  v1::ItemStats Stats(const std::string& item_id, const std::string& module = "home") {
    v1::GetItemStatsRequest request;
    request.set_module(module);
    request.add_item_ids(item_id);
    return Value(engine_->Call(&Engine::GetItemStats, request)).items(0);
  }

  double Metric(const std::string& name) {
    for (const MetricSample& sample : engine_->Metrics()) {
      if (sample.name == name) return sample.value;
    }
    throw std::invalid_argument("no such metric: " + name);
  }

  Micros now = kStart;

 private:
  std::shared_ptr<Store> store_;
  std::unique_ptr<Engine> engine_;
};

// A time field in text format, at an offset from kStart.
inline std::string At(const std::string& field, Micros offset) {
  return " " + field + " { " + ToTimestamp(kStart + offset).ShortDebugString() + " } ";
}

}  // namespace lede::testing
