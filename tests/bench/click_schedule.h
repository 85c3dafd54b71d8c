#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "lede/random.h"
#include "lede/v1/recommender.pb.h"
#include "tests/bench/workload.h"

namespace lede {

// Decides which slots are clicked and when each click is reported. At every moment of a run,
// clicks flow at a fixed share of the slots being served, and their ages are uniform between zero
// and the length of the run so far. Times are seconds since the run began.
//
// For that, a slot served at time s of a run of length T is clicked ln(T/s) times as often as
// average, and reported at a time log-uniform between s and T. That assumes a steady pace, so
// spare clicks are scheduled, and a batch is dropped whenever the share has been reached. Under
// half of the run's clicks are held at once, and never more than kMaxHeldBytes.
class ClickSchedule {
 public:
  static constexpr double kBatchSeconds = 0.005;
  static constexpr size_t kMaxHeldBytes = size_t{512} << 20;

  ClickSchedule(const Workload& workload, double click_share, double run_seconds, uint64_t seed);

  void Observe(double now, uint32_t user, const v1::RecommendResponse& reply);

  // The next batch that is due, as a serialised FeedbackRequest; empty if there is none.
  std::string TakeDue(double now);

  // Of the clicks taken so far.
  int64_t click_count() const { return click_count_; }
  double mean_age() const { return age_sum_ / static_cast<double>(click_count_); }

 private:
  struct Batch {
    std::string events;
    int64_t count = 0;
    double age_sum = 0;
  };

  const Workload& workload_;
  double click_share_;
  double run_seconds_;
  Random random_;
  std::vector<Batch> batches_;  // One per kBatchSeconds.
  size_t next_batch_ = 0;
  size_t held_bytes_ = 0;
  double mean_appeal_ = 1;  // Of recent slots; it rises as lede learns.
  v1::FeedbackRequest one_click_;
  double clicks_wanted_ = 0;
  int64_t click_count_ = 0;
  double age_sum_ = 0;
};

}  // namespace lede
