#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

#include "engine/probability_log.h"
#include "engine/reply_cache.h"
#include "engine/request_samples.h"
#include "learn/learner.h"

namespace lede {

struct Visit;

// What the requests of one call share.
struct RecommendCall {
  static constexpr size_t kMaxReplyBytes = size_t{256} << 20;

  const Snapshot& snapshot;
  // The time, unless a client's clock gives one.
  Micros now;
  // No item may be shown twice.
  bool is_distinct = false;
  std::vector<ItemKey> shown;
  // Pinned for requests that have yet to be served.
  std::vector<std::pair<const v1::RecommendRequest*, ItemKey>> reserved;
  size_t reply_bytes = 0;
};

// Answers requests from a snapshot, and queues their decisions for the learner. Thread-safe.
class Recommender {
 public:
  struct Counters {
    std::atomic<int64_t> decisions = 0;
    std::atomic<int64_t> lost_decisions = 0;
    std::atomic<int64_t> repeated_requests = 0;
  };

  Recommender(Learner& learner, bool client_clock, uint64_t seed)
      : learner_(learner),
        client_clock_(client_clock),
        seed_(seed),
        probabilities_(!client_clock) {}

  absl::Status Recommend(RecommendCall& call, const v1::RecommendRequest& request,
                         v1::RecommendResponse& response);

  // For a distinct call: keeps the items that are pinned for this request from those before it.
  void ReservePins(RecommendCall& call, const v1::RecommendRequest& request) const;
  absl::StatusOr<Forecast> Foresee(RecommendCall call, const v1::RecommendRequest& request);

  // Queues the probabilities that decisions so far are owed. One thread at a time.
  void JournalProbabilities() { probabilities_.Flush(learner_.decisions()); }

  const RequestSamples& samples() const { return samples_; }
  const Counters& counters() const { return counters_; }
  int64_t request_ids_dropped_early() const { return replies_.dropped_early(); }

 private:
  Micros TimeOf(const v1::RecommendRequest& request, const RecommendCall& call) const;
  // Checks the request, and finds what is to serve it.
  absl::Status Begin(Visit& visit, RecommendCall& call, const v1::RecommendRequest& request);
  absl::Status ChooseArm(Visit& visit, const ServedModule& served);
  void LoadProfile(Visit& visit) const;
  void LoadActivity(Visit& visit) const;
  // Ready the visit's reply.
  absl::Status DecideOnce(Visit& visit, RecommendCall& call);
  absl::Status Decide(Visit& visit, RecommendCall& call);
  void Retrieve(Visit& visit, Random* random, std::span<const Reply::Slot> wanted) const;
  SlateTask Score(Visit& visit, Random* random) const;
  void Record(Visit& visit);
  void LogProbabilities(Visit& visit, const SlateTask& task, const std::vector<uint32_t>& slate,
                        uint64_t seed, Random& random);
  void Respond(const Visit& visit, v1::RecommendResponse& response) const;

  Learner& learner_;
  const bool client_clock_;
  const uint64_t seed_;
  std::atomic<uint64_t> draws_ = 0;
  ReplyCache replies_;
  ProbabilityLog probabilities_;
  RequestSamples samples_;
  Counters counters_;
};

}  // namespace lede
