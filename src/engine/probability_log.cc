#include "engine/probability_log.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <numeric>

#include "base/pace.h"
#include "journal/number_runs.h"

namespace lede {
namespace {

// Every decision is taken until the jobs are this far ahead of the rate. From there the share
// halves again and again, until it holds them to the rate.
constexpr Micros kBurst = 200 * kMillisecond;
constexpr Micros kHalving = 40 * kMillisecond;
// When paced, a job's own time also counts, this many times over.
constexpr int kIdleRatio = 100;

// Paid in advance, so that a burst of jobs on a large pool cannot hold up the learner.
Micros LeastTime(const ProbabilityLog::Job& job) {
  constexpr size_t kScoresPerMicrosecond = 2000;
  constexpr size_t kComposedPerMicrosecond = 1000;
  const size_t size = job.candidates.size();
  const size_t composed = job.composition ? size * std::min<size_t>(size, 2048) : 0;
  return static_cast<Micros>(size * SlateChooser::kVersions / kScoresPerMicrosecond +
                             composed / kComposedPerMicrosecond);
}

std::vector<ItemNumber> InCallersOrder(const ProbabilityLog::Job& job) {
  std::vector<ItemNumber> order(job.numbers.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](uint32_t i) { return job.candidates.caller_order[i]; });
  for (ItemNumber& entry : order) entry = job.numbers[entry];
  return order;
}

}  // namespace

double ProbabilityLog::ShareAt(Micros now, double per_second) const {
  if (per_second <= 0) return 0;
  const Micros ahead = paid_at_.load(std::memory_order_relaxed) - now - kBurst;
  // An hour ahead, the clock has been turned back.
  if (ahead <= 0 || ahead > kHour) return 1;
  return std::ldexp(1, -static_cast<int>(std::min<Micros>(1 + ahead / kHalving, 40)));
}

void ProbabilityLog::Add(Job job, double per_second) {
  const std::lock_guard lock(mutex_);
  const Micros start = paid_at_ - job.time > kHour ? job.time : std::max(paid_at_.load(), job.time);
  paid_at_ = start + static_cast<Micros>(kSecond / per_second) +
             (is_paced_ ? kIdleRatio * LeastTime(job) : 0);
  jobs_.push_back(std::move(job));
}

void ProbabilityLog::Flush(DecisionQueue& journal) {
  std::unique_lock lock(mutex_);
  std::vector<Job> jobs = std::exchange(jobs_, {});
  lock.unlock();
  for (Job& job : jobs) {
    const std::chrono::nanoseconds start = ThreadCpuTime();
    stored::Record record;
    record.set_time(job.time);
    stored::Probabilities& probabilities = *record.mutable_probabilities();
    probabilities.set_decision(job.decision);
    probabilities.set_share(static_cast<float>(job.share));
    if (job.composition) job.composition->plan.Rebind(job.composition->eligible);
    const SlateTask task{*job.policy, job.candidates, job.count,
                         job.composition ? &job.composition->plan : nullptr};
    for (const double chance : chooser_.Probabilities(task, job.slate, job.seed)) {
      probabilities.add_chances(static_cast<float>(chance));
    }
    probabilities.mutable_ctrs()->Add(job.ctrs.begin(), job.ctrs.end());
    PackRuns(InCallersOrder(job), *probabilities.mutable_candidate_runs());
    journal.Append(record);
    const Micros taken = (ThreadCpuTime() - start).count() / 1000;
    if (is_paced_)
      paid_at_ += std::clamp<Micros>(kIdleRatio * (taken - LeastTime(job)), 0, kMinute);
  }
}

}  // namespace lede
