#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

#include "engine/probability_log.h"
#include "engine/reply_cache.h"
#include "learn/learner.h"

namespace lede {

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

  // `now` is the time unless a client's clock gives one. If there is a `page`, the items on it are
  // left out, and those of this response are added.
  absl::Status Recommend(const Snapshot& snapshot, const v1::RecommendRequest& request, Micros now,
                         std::vector<ItemKey>* page, v1::RecommendResponse& response);

  // Queues the probabilities that decisions so far are owed. One thread at a time.
  void JournalProbabilities() { probabilities_.Flush(learner_.decisions()); }

  const Counters& counters() const { return counters_; }
  int64_t request_ids_dropped_early() const { return replies_.dropped_early(); }

 private:
  struct Visit;

  void SelectEligible(Visit& visit, const std::vector<ItemKey>* page) const;
  absl::Status DecideOnce(Visit& visit);
  void Score(Visit& visit) const;
  void Decide(Visit& visit);
  void Record(Visit& visit);
  void Respond(const Visit& visit, v1::RecommendResponse& response) const;

  Learner& learner_;
  const bool client_clock_;
  const uint64_t seed_;
  std::atomic<uint64_t> draws_ = 0;
  ReplyCache replies_;
  ProbabilityLog probabilities_;
  Counters counters_;
};

}  // namespace lede
