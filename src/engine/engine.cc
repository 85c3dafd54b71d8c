#include "lede/engine.h"

#include <random>

#include "absl/synchronization/notification.h"
#include "base/checks.h"
#include "base/pace.h"
#include "base/status.h"
#include "engine/batch_thread.h"
#include "engine/learner_thread.h"
#include "engine/log_reader.h"
#include "engine/metrics.h"
#include "engine/model_calls.h"
#include "engine/reads.h"
#include "engine/recommender.h"
#include "engine/rule_calls.h"
#include "engine/what_if.h"
#include "engine/writes.h"
#include "rank/check_rule.h"

namespace lede {
namespace {

constexpr size_t kMaxBatchRequests = 1000;
// A larger batch would hold up the requests behind it.
constexpr int kMaxPromptRequests = 50;
// A read can take as long as a write of many entries.
constexpr size_t kEntriesOfRead = 1000;

class LocalEngine final : public Engine {
 public:
  LocalEngine(std::unique_ptr<Learner> learner, EngineOptions options)
      : options_(std::move(options)),
        learner_(std::move(learner)),
        // The clock keeps a restart with the same seed from repeating its draws.
        recommender_(*learner_, options_.client_clock,
                     options_.seed.value_or(std::random_device()()) + learner_->state().clock()) {
    if (!options_.client_clock) {
      thread_.emplace([this](std::span<Command> commands) { Commit(commands); });
      batch_thread_.emplace();
      upload_thread_.emplace();
    }
  }

  ~LocalEngine() override {
    upload_thread_.reset();
    batch_thread_.reset();
    thread_.reset();
    recommender_.JournalProbabilities();
    learner_->Finish();
  }

  void Recommend(const v1::RecommendRequest& request, v1::RecommendResponse& response,
                 Done done) override {
    done(Serve([&](const Snapshot& snapshot, Micros now) {
      RecommendCall call{snapshot, now};
      return recommender_.Recommend(call, request, response);
    }));
  }

  void BatchRecommend(const v1::BatchRecommendRequest& request,
                      v1::BatchRecommendResponse& response, Done done) override {
    if (!batch_thread_ || request.requests_size() <= kMaxPromptRequests)
      return done(ServeBatch(request, response));
    RunOn(batch_thread_, done, [this, &request, &response, done] {
      absl::Status status = ServeBatch(request, response);
      // Waiting for a commit keeps a long run of batches from outpacing the learner.
      Await([&](Done committed) { Submit({.done = std::move(committed)}); }).IgnoreError();
      done(std::move(status));
    });
  }

  void Anticipate(std::span<const v1::RecommendRequest* const> requests) const override {
    thread_local std::vector<ReaderId> readers;
    readers.clear();
    for (const auto* request : requests)
      readers.push_back({request->user_id(), request->session_id()});
    learner_->readers().Prefetch(readers);
  }

  void Feedback(const v1::FeedbackRequest& request, v1::FeedbackResponse& response,
                Done done) override {
    SubmitWrite("events", request.events_size(), request, response, std::move(done));
  }
  void UpsertItems(const v1::UpsertItemsRequest& request, v1::UpsertItemsResponse& response,
                   Done done) override {
    SubmitWrite("items", request.items_size(), request, response, std::move(done));
  }
  void DeleteItems(const v1::DeleteItemsRequest& request, v1::DeleteItemsResponse& response,
                   Done done) override {
    SubmitWrite("ids", request.ids_size(), request, response, std::move(done));
  }
  void UpsertUsers(const v1::UpsertUsersRequest& request, v1::UpsertUsersResponse& response,
                   Done done) override {
    SubmitWrite("users", request.users_size(), request, response, std::move(done));
  }
  void DeleteUsers(const v1::DeleteUsersRequest& request, v1::DeleteUsersResponse& response,
                   Done done) override {
    SubmitWrite("ids", request.ids_size(), request, response, std::move(done));
  }
  void MergeUsers(const v1::MergeUsersRequest& request, v1::MergeUsersResponse& response,
                  Done done) override {
    SubmitWrite("merges", request.merges_size(), request, response, std::move(done));
  }

  void ListItems(const v1::ListItemsRequest& request, v1::ListItemsResponse& response,
                 Done done) override {
    SubmitRead(request, response, std::move(done));
  }
  void ListUsers(const v1::ListUsersRequest& request, v1::ListUsersResponse& response,
                 Done done) override {
    SubmitRead(request, response, std::move(done));
  }
  void GetItemStats(const v1::GetItemStatsRequest& request, v1::GetItemStatsResponse& response,
                    Done done) override {
    SubmitRead(request, response, std::move(done));
  }

  void ListModules(const v1::ListModulesRequest& request, v1::ListModulesResponse& response,
                   Done done) override {
    SubmitRead(request, response, [this, &response, done = std::move(done)](absl::Status status) {
      for (v1::ModuleStatus& module : *response.mutable_modules())
        module.set_usual_count(recommender_.samples().UsualCount(module.name()));
      done(std::move(status));
    });
  }
  void GetTradeOff(const v1::GetTradeOffRequest& request, v1::GetTradeOffResponse& response,
                   Done done) override {
    RunOn(batch_thread_, done, [this, &request, &response, done] {
      done(Look([&](const Snapshot& snapshot, Micros now) {
        return PredictTradeOff(request, snapshot, now, recommender_, response);
      }));
    });
  }

  void PutRule(const v1::PutRuleRequest& request, v1::PutRuleResponse& response,
               Done done) override {
    Submit(CommandFor(request, response), std::move(done));
  }
  void PreviewRule(const v1::PreviewRuleRequest& request, v1::PreviewRuleResponse& response,
                   Done done) override {
    RunOn(batch_thread_, done,
          [this, &request, &response, done] { done(Preview(request.rule(), response)); });
  }
  void DeleteRule(const v1::DeleteRuleRequest& request, v1::DeleteRuleResponse& response,
                  Done done) override {
    Submit(CommandFor(request, response), std::move(done));
  }
  void ListRules(const v1::ListRulesRequest& request, v1::ListRulesResponse& response,
                 Done done) override {
    SubmitRead(request, response, std::move(done));
  }

  void GetTraffic(const v1::GetTrafficRequest& request, v1::GetTrafficResponse& response,
                  Done done) override {
    SubmitRead(request, response, std::move(done));
  }
  void GetTrends(const v1::GetTrendsRequest& request, v1::GetTrendsResponse& response,
                 Done done) override {
    SubmitRead(request, response, std::move(done));
  }
  void GetAudience(const v1::GetAudienceRequest& request, v1::GetAudienceResponse& response,
                   Done done) override {
    SubmitRead(request, response, std::move(done));
  }

  void ListExperiments(const v1::ListExperimentsRequest& request,
                       v1::ListExperimentsResponse& response, Done done) override {
    SubmitRead(request, response, std::move(done));
  }
  void ReadLog(const v1::ReadLogRequest& request, v1::ReadLogResponse& response,
               Done done) override {
    const auto read = [&](const State& state) {
      return ReadLogPage(request, response, state, learner_->journal(), learner_->decision_ids());
    };
    Submit({.entries = kEntriesOfRead, .read = read, .done = std::move(done)});
  }

  void LoadModel(const v1::LoadModelRequest& request, v1::LoadModelResponse& response,
                 Done done) override {
    RunOn(upload_thread_, done, [this, &request, &response, done] {
      absl::StatusOr<Command> command = upload_.Add(request, response);
      command.ok() ? Submit(*std::move(command), done) : done(command.status());
    });
  }
  void RollBackModel(const v1::RollBackModelRequest& request, v1::RollBackModelResponse& response,
                     Done done) override {
    Submit(CommandFor(request, response), std::move(done));
  }
  void UnloadModel(const v1::UnloadModelRequest& request, v1::UnloadModelResponse& response,
                   Done done) override {
    Submit(CommandFor(request, response), std::move(done));
  }
  void ListModels(const v1::ListModelsRequest& request, v1::ListModelsResponse& response,
                  Done done) override {
    SubmitRead(request, response, std::move(done));
  }

  absl::StatusOr<Forecast> Foresee(const v1::RecommendRequest& request) override {
    absl::StatusOr<Forecast> forecast;
    LEDE_RETURN_IF_ERROR(Look([&](const Snapshot& snapshot, Micros now) {
      return (forecast = recommender_.Foresee({snapshot, now}, request)).status();
    }));
    return forecast;
  }

  absl::Status Reconfigure(const v1::Config& config) override {
    stored::Record record;
    LEDE_ASSIGN_OR_RETURN(*record.mutable_config(), CompleteConfig(config, options_.policies));
    return Await([&](Done done) {
      Submit({.write =
                  [&](const State& /*state*/, Turn& turn) {
                    turn.Append(record, nullptr);
                    return absl::OkStatus();
                  },
              .done = std::move(done)});
    });
  }

  EngineMetrics Metrics() const override {
    return CollectMetrics(*learner_, recommender_,
                          options_.client_clock ? std::nullopt : std::optional(Now()));
  }

 private:
  // Under a client's clock, only with `client_mutex_` held.
  Micros Now() const {
    return options_.client_clock ? learner_->state().clock()
                                 : absl::ToUnixMicros(options_.wall_clock());
  }

  void Commit(std::span<Command> commands) {
    recommender_.JournalProbabilities();
    learner_->Commit(commands);
  }

  template <typename Answer>
  absl::Status Serve(const Answer& answer) {
    if (thread_) {
      thread_->GiveWayIfOverdue();
      return answer(*learner_->snapshot(), Now());
    }
    const std::lock_guard lock(client_mutex_);
    absl::Status status = answer(*learner_->snapshot(), Now());
    Commit({});
    return status;
  }

  // As Serve, for what records nothing.
  absl::Status Look(absl::FunctionRef<absl::Status(const Snapshot&, Micros)> answer) {
    std::unique_lock lock(client_mutex_, std::defer_lock);
    if (!thread_) lock.lock();
    return answer(*learner_->snapshot(), Now());
  }

  absl::Status Preview(const v1::Rule& rule, v1::PreviewRuleResponse& response) {
    const auto check = [&](const State& state) {
      response.set_text(TextOf(rule, state.items()));
      return CheckNewRule(rule, state, Now());
    };
    LEDE_RETURN_IF_ERROR(Await([&](Done done) { Submit({.read = check}, std::move(done)); }));
    return Look([&](const Snapshot& snapshot, Micros now) {
      PredictCosts(rule, snapshot, now, recommender_, response);
      return absl::OkStatus();
    });
  }

  absl::Status ServeBatch(const v1::BatchRecommendRequest& request,
                          v1::BatchRecommendResponse& response) {
    LEDE_RETURN_IF_ERROR(CheckCount("requests", request.requests_size(), kMaxBatchRequests));
    return Serve([&](const Snapshot& snapshot, Micros now) {
      RecommendCall call{snapshot, now, request.distinct()};
      Anticipate(std::span(request.requests().data(),
                           std::min(request.requests_size(), kMaxPromptRequests)));
      for (int i = 0; request.distinct() && i < request.requests_size(); ++i)
        recommender_.ReservePins(call, request.requests(i));
      for (const v1::RecommendRequest& each : request.requests()) {
        v1::RecommendResponse& answer = *response.add_responses();
        const absl::Status status = recommender_.Recommend(call, each, answer);
        Pace();
        if (status.ok()) continue;
        answer.mutable_error()->set_code(status.raw_code());
        answer.mutable_error()->set_message(std::string(status.message()));
      }
      return absl::OkStatus();
    });
  }

  // `job` calls `done`, unless there is no room for it.
  static void RunOn(std::optional<BatchThread>& thread, const Done& done,
                    std::function<void()> job) {
    if (!thread) return job();
    if (!thread->Submit(std::move(job)))
      done(absl::UnavailableError("too many large calls are waiting: try again shortly"));
  }

  void Submit(Command command, Done done) {
    command.done = std::move(done);
    Submit(std::move(command));
  }

  void Submit(Command command) {
    if (thread_) return thread_->Submit(std::move(command));
    const std::lock_guard lock(client_mutex_);
    Commit({&command, 1});
  }

  template <typename Request, typename Response>
  void SubmitWrite(absl::string_view field, size_t entries, const Request& request,
                   Response& response, Done&& done) {
    if (absl::Status status = CheckCount(field, entries, kMaxEntries); !status.ok()) {
      return done(std::move(status));
    }
    Submit({.entries = entries + 1,
            .starts_group = std::is_same_v<Request, v1::MergeUsersRequest>,
            .write = [&](const State& state,
                         Turn& turn) { return Write(request, response, state, turn); },
            .done = std::move(done)});
  }

  template <typename Request, typename Response>
  void SubmitRead(const Request& request, Response& response, Done&& done) {
    Submit({.entries = kEntriesOfRead,
            .read = [&](const State& state) { return Read(request, response, state, Now()); },
            .done = std::move(done)});
  }

  const EngineOptions options_;
  const std::unique_ptr<Learner> learner_;
  Recommender recommender_;
  ModelUpload upload_;
  // Under the wall clock there are threads; under a client's, calls take turns.
  std::optional<LearnerThread> thread_;
  std::optional<BatchThread> batch_thread_;
  std::optional<BatchThread> upload_thread_;
  std::mutex client_mutex_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Engine>> Engine::Open(const v1::Config& config, Store& store,
                                                     EngineOptions options) {
  LEDE_RETURN_IF_ERROR(CompleteConfig(config, options.policies).status());
  LEDE_ASSIGN_OR_RETURN(std::unique_ptr<Learner> learner, Learner::Open(store, options));
  auto engine = std::make_unique<LocalEngine>(std::move(learner), std::move(options));
  LEDE_RETURN_IF_ERROR(engine->Reconfigure(config));
  return engine;
}

absl::Status Engine::Await(const std::function<void(Done)>& start) {
  absl::Notification finished;
  absl::Status result;
  start([&](absl::Status status) {
    result = std::move(status);
    finished.Notify();
  });
  finished.WaitForNotification();
  return result;
}

}  // namespace lede
