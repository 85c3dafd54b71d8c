#include "tests/bench/click_schedule.h"

#include <algorithm>
#include <cmath>

namespace lede {

ClickSchedule::ClickSchedule(const Workload& workload, double click_share, double run_seconds,
                             uint64_t seed)
    : workload_(workload),
      click_share_(click_share),
      run_seconds_(run_seconds),
      random_(seed),
      batches_(static_cast<size_t>(run_seconds / kBatchSeconds) + 1) {
  one_click_.add_events()->set_type("click");
}

void ClickSchedule::Observe(double now, uint32_t user, const v1::RecommendResponse& reply) {
  if (now >= run_seconds_) return;
  const double log_span = std::log(run_seconds_ / now);
  for (const v1::RecommendedItem& item : reply.items()) {
    const double appeal = workload_.Appeal(user, item.item_id());
    mean_appeal_ += 0.001 * (appeal - mean_appeal_);
    if (random_.Uniform() * mean_appeal_ >= click_share_ * log_span * appeal) continue;

    const double due =
        held_bytes_ < kMaxHeldBytes ? now * std::exp(log_span * random_.Uniform()) : now;
    one_click_.mutable_events(0)->set_decision_id(reply.decision_id());
    one_click_.mutable_events(0)->set_item_id(item.item_id());
    // Serialised messages concatenate into one that has all their events.
    one_click_.AppendToString(&batches_.at(static_cast<size_t>(due / kBatchSeconds)));
    held_bytes_ += one_click_.GetCachedSize();
    ++click_count_;
    age_sum_ += due - now;
  }
}

std::string ClickSchedule::TakeDue(double now) {
  const size_t due_count = std::min(static_cast<size_t>(now / kBatchSeconds), batches_.size());
  std::string batch;
  while (batch.empty() && next_batch_ < due_count) batch.swap(batches_[next_batch_++]);
  held_bytes_ -= batch.size();
  return batch;
}

}  // namespace lede
