#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "base/hash.h"
#include "base/micros.h"
#include "journal/decision_queue.h"
#include "policy/stored_candidates.h"
#include "rank/list_plan.h"

namespace lede {

// Journals the slots' probabilities, which cost hundreds of times more than a decision, away from
// the request threads and for as many decisions as a rate allows.
class ProbabilityLog {
 public:
  // A plan, with all that it points to.
  struct Composition {
    std::shared_ptr<const void> snapshot;
    Eligible eligible;
    ListPlan plan;
  };

  struct Job {
    Position decision;
    double share;
    std::shared_ptr<const Policy> policy;
    StoredCandidates candidates;
    std::vector<uint32_t> slate;
    uint64_t seed;
    Micros time;
    // Of each slot.
    std::vector<float> ctrs;
    // Of each candidate, or empty if there are more than a request can name.
    std::vector<ItemNumber> numbers;
    size_t count;
    // Null if the list was not composed.
    std::unique_ptr<Composition> composition;
  };

  // If `is_paced`, slow jobs lower the rate, so that they take a small share of one core.
  explicit ProbabilityLog(bool is_paced) : is_paced_(is_paced) {}

  // The chance with which to take a decision made now. These two are thread-safe.
  double ShareAt(Micros now, double per_second) const;
  void Add(Job job, double per_second);

  // Does the jobs added so far. One thread at a time.
  void Flush(DecisionQueue& journal);

 private:
  const bool is_paced_;
  // When the rate will have paid for all the jobs so far.
  std::atomic<Micros> paid_at_ = 0;
  std::mutex mutex_;
  std::vector<Job> jobs_;
  SlateChooser chooser_;
};

}  // namespace lede
