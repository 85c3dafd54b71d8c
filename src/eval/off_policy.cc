#include "eval/off_policy.h"

#include <atomic>
#include <mutex>
#include <thread>

#include "base/status.h"
#include "eval/off_policy_pass.h"

namespace lede {
namespace {

constexpr int kWeighing = -1;
constexpr int64_t kDecisionsPerTick = 1024;

// One walk through the log.
struct Job {
  size_t target = 0;
  int replay = kWeighing;  // Replay 0 is of the whole log.
  absl::StatusOr<Estimates> replayed = Estimates();
};

}  // namespace

absl::StatusOr<std::vector<TargetResult>> EvaluatePolicies(const SurveyedLog& log,
                                                           const std::vector<Target>& targets,
                                                           const OffPolicyOptions& options) {
  std::vector<TargetResult> results;
  std::vector<Job> jobs;
  for (size_t i = 0; i < targets.size(); ++i) {
    results.push_back({targets[i].name, targets[i].kind});
    const bool replays = options.replays && targets[i].kind == Target::Kind::kConfig;
    for (int replay = kWeighing; replay <= (replays ? options.halves : kWeighing); ++replay) {
      jobs.push_back({i, replay});
    }
  }
  std::mutex mutex;
  double done = 0;
  const double all = static_cast<double>(log.facts().decisions) * static_cast<double>(jobs.size());
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    const std::function<void()> tick = [&, count = int64_t{0}]() mutable {
      if (++count % kDecisionsPerTick != 0) return;
      const std::lock_guard lock(mutex);
      options.progress((done += kDecisionsPerTick) / all);
    };
    for (size_t i = next++; i < jobs.size(); i = next++) {
      auto& [target, replay, replayed] = jobs[i];
      if (replay != kWeighing) {
        replayed = ReplayLog(log, targets[target].config, replay == 0 ? 1 : 0.5,
                             options.seed + replay, tick);
        continue;
      }
      const absl::Status status =
          WeighLog(log, targets[target], options.seed, tick, results[target]);
      if (!status.ok()) replayed = status;
    }
  };
  {
    std::vector<std::jthread> threads;
    while (threads.size() + 1 < std::min(options.thread_count, jobs.size())) {
      threads.emplace_back(work);
    }
    work();
  }
  for (const auto& [target, replay, replayed] : jobs) {
    if (!replayed.ok()) return Invalid(targets[target].name, ": ", replayed.status().message());
    if (replay == 0) results[target].replay = *replayed;
    if (replay > 0 && replayed->snips) {
      results[target].replayed_halves.push_back(replayed->snips->value);
    }
  }
  return results;
}

}  // namespace lede
