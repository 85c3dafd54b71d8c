#include "tests/bench/click_schedule.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace lede {

ClickSchedule::ClickSchedule(const Workload& workload, double click_share, double run_seconds,
                             uint64_t seed)
    : workload_(workload),
      click_share_(click_share),
      run_seconds_(run_seconds),
      random_(seed),
      batches_(static_cast<size_t>(run_seconds / kBatchSeconds) + 1) {
  one_click_.add_events()->set_type(workload.target());
}

void ClickSchedule::Observe(double now, uint32_t user, const v1::RecommendResponse& reply) {
  if (now >= run_seconds_) return;
  const double log_span = std::log(run_seconds_ / now);
  constexpr double kOversupply = 1.25;
  const double mean_chance = kOversupply * click_share_ * log_span;
  clicks_wanted_ += click_share_ * reply.items_size();
  for (const v1::RecommendedItem& item : reply.items()) {
    const double appeal = workload_.Appeal(user, item.item_id());
    mean_appeal_ += 0.001 * (appeal - mean_appeal_);
    if (random_.Uniform() * mean_appeal_ >= mean_chance * appeal) continue;

    const double due =
        held_bytes_ < kMaxHeldBytes ? now * std::exp(log_span * random_.Uniform()) : now;
    one_click_.mutable_events(0)->set_decision_id(reply.decision_id());
    one_click_.mutable_events(0)->set_item_id(item.item_id());
    Batch& batch = batches_.at(static_cast<size_t>(due / kBatchSeconds));
    // Serialised messages concatenate into one that has all their events.
    one_click_.AppendToString(&batch.events);
    held_bytes_ += one_click_.GetCachedSize();
    ++batch.count;
    batch.age_sum += due - now;
  }
}

std::string ClickSchedule::TakeDue(double now) {
  const size_t due_count = std::min(static_cast<size_t>(now / kBatchSeconds), batches_.size());
  while (next_batch_ < due_count) {
    Batch batch = std::move(batches_[next_batch_++]);
    held_bytes_ -= batch.events.size();
    if (batch.count == 0 || static_cast<double>(click_count_) >= clicks_wanted_) continue;
    click_count_ += batch.count;
    age_sum_ += batch.age_sum;
    return std::move(batch.events);
  }
  return {};
}

}  // namespace lede
