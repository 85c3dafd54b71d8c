#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/clock.h"
#include "lede/engine_metrics.h"
#include "lede/policy.h"
#include "lede/store.h"
#include "lede/v1/catalog.pb.h"
#include "lede/v1/config.pb.h"
#include "lede/v1/editorial.pb.h"
#include "lede/v1/experiments.pb.h"
#include "lede/v1/insights.pb.h"
#include "lede/v1/log.pb.h"
#include "lede/v1/models.pb.h"
#include "lede/v1/recommender.pb.h"
#include "lede/v1/rules.pb.h"

namespace lede {

struct EngineOptions {
  // Take the time from requests and events, and finish every call, learning included, on the
  // caller's thread. Otherwise a thread of the engine's own journals and learns.
  bool client_clock = false;
  // The time. With client_clock, it only says how long events' identities have been remembered.
  std::function<absl::Time()> wall_clock = absl::Now;
  // Seeds exploration and, only with client_clock, the key behind a new store's decision ids.
  std::optional<uint64_t> seed;
  PolicyFactories policies = BuiltInPolicies();
};

// What a module would do with a request.
struct Forecast {
  // The candidates, and each one's chance of a click as if in the first slot.
  std::vector<std::string> item_ids;
  std::vector<double> ctrs;
  // For each slot that can be filled, each candidate's chance of taking it.
  std::vector<std::vector<double>> chances;
  // For each such slot, its clicks as a share of the first slot's.
  std::vector<double> prominences;
};

// All of lede but its transports. Thread-safe.
//
// Each call takes a request and an empty response, which must both live until `done` has run.
// `done` runs exactly once, before the call returns or later on a thread of the engine's, and must
// neither block nor call the engine. Under the wall clock, Recommend and a BatchRecommend of up to
// 50 always finish before they return, without waiting for the disk or the learner. Other calls
// take effect in the order they were made. A call that fails with UNAVAILABLE is safe to make
// again.
class Engine {
 public:
  using Done = std::function<void(absl::Status)>;

  // Recovers whatever `store` holds, then applies `config`. The store must outlive the engine.
  static absl::StatusOr<std::unique_ptr<Engine>> Open(const v1::Config& config, Store& store,
                                                      EngineOptions options = {});

  // Finishes pending calls and writes a checkpoint. No call may start once this has.
  virtual ~Engine() = default;

  virtual void Recommend(const v1::RecommendRequest& request, v1::RecommendResponse& response,
                         Done done) = 0;
  virtual void BatchRecommend(const v1::BatchRecommendRequest& request,
                              v1::BatchRecommendResponse& response, Done done) = 0;
  // Changes nothing, but makes these requests faster if this thread then makes them in turn.
  virtual void Anticipate(std::span<const v1::RecommendRequest* const> requests) const = 0;
  virtual void Feedback(const v1::FeedbackRequest& request, v1::FeedbackResponse& response,
                        Done done) = 0;

  virtual void UpsertItems(const v1::UpsertItemsRequest& request, v1::UpsertItemsResponse& response,
                           Done done) = 0;
  virtual void DeleteItems(const v1::DeleteItemsRequest& request, v1::DeleteItemsResponse& response,
                           Done done) = 0;
  virtual void ListItems(const v1::ListItemsRequest& request, v1::ListItemsResponse& response,
                         Done done) = 0;
  virtual void UpsertUsers(const v1::UpsertUsersRequest& request, v1::UpsertUsersResponse& response,
                           Done done) = 0;
  virtual void DeleteUsers(const v1::DeleteUsersRequest& request, v1::DeleteUsersResponse& response,
                           Done done) = 0;
  virtual void MergeUsers(const v1::MergeUsersRequest& request, v1::MergeUsersResponse& response,
                          Done done) = 0;
  virtual void ListUsers(const v1::ListUsersRequest& request, v1::ListUsersResponse& response,
                         Done done) = 0;

  virtual void GetItemStats(const v1::GetItemStatsRequest& request,
                            v1::GetItemStatsResponse& response, Done done) = 0;

  virtual void ListModules(const v1::ListModulesRequest& request, v1::ListModulesResponse& response,
                           Done done) = 0;
  virtual void GetTradeOff(const v1::GetTradeOffRequest& request, v1::GetTradeOffResponse& response,
                           Done done) = 0;

  virtual void PutRule(const v1::PutRuleRequest& request, v1::PutRuleResponse& response,
                       Done done) = 0;
  virtual void PreviewRule(const v1::PreviewRuleRequest& request, v1::PreviewRuleResponse& response,
                           Done done) = 0;
  virtual void DeleteRule(const v1::DeleteRuleRequest& request, v1::DeleteRuleResponse& response,
                          Done done) = 0;
  virtual void ListRules(const v1::ListRulesRequest& request, v1::ListRulesResponse& response,
                         Done done) = 0;

  virtual void GetTraffic(const v1::GetTrafficRequest& request, v1::GetTrafficResponse& response,
                          Done done) = 0;
  virtual void GetTrends(const v1::GetTrendsRequest& request, v1::GetTrendsResponse& response,
                         Done done) = 0;
  virtual void GetAudience(const v1::GetAudienceRequest& request, v1::GetAudienceResponse& response,
                           Done done) = 0;

  virtual void ListExperiments(const v1::ListExperimentsRequest& request,
                               v1::ListExperimentsResponse& response, Done done) = 0;
  virtual void ReadLog(const v1::ReadLogRequest& request, v1::ReadLogResponse& response,
                       Done done) = 0;

  virtual void LoadModel(const v1::LoadModelRequest& request, v1::LoadModelResponse& response,
                         Done done) = 0;
  virtual void RollBackModel(const v1::RollBackModelRequest& request,
                             v1::RollBackModelResponse& response, Done done) = 0;
  virtual void UnloadModel(const v1::UnloadModelRequest& request, v1::UnloadModelResponse& response,
                           Done done) = 0;
  virtual void ListModels(const v1::ListModelsRequest& request, v1::ListModelsResponse& response,
                          Done done) = 0;

  // Records nothing, and costs as much as a few hundred requests.
  virtual absl::StatusOr<Forecast> Foresee(const v1::RecommendRequest& request) = 0;

  // Replaces the config, keeping what was learned, or refuses it whole. Blocks until in effect.
  virtual absl::Status Reconfigure(const v1::Config& config) = 0;

  virtual EngineMetrics Metrics() const = 0;

  // Makes one of the calls above and waits for it: `engine.Call(&Engine::ListItems, request)`.
  template <typename Request, typename Response>
  absl::StatusOr<Response> Call(void (Engine::*method)(const Request&, Response&, Done),
                                const Request& request) {
    Response response;
    absl::Status status =
        Await([&](Done done) { (this->*method)(request, response, std::move(done)); });
    if (!status.ok()) return status;
    return response;
  }

 protected:
  static absl::Status Await(const std::function<void(Done)>& start);
};

}  // namespace lede
