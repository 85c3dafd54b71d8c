#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "learn/learner.h"

namespace lede {

// Runs a learner's commits: as commands come, and often enough without them that a crash loses
// few decisions. Thread-safe.
class LearnerThread {
 public:
  using Commit = std::function<void(std::span<Command>)>;

  explicit LearnerThread(Commit commit) : commit_(std::move(commit)), thread_([this] { Run(); }) {}
  // Finishes the commands that are waiting.
  ~LearnerThread();

  // If too much is waiting already, the command is done at once, with UNAVAILABLE.
  void Submit(Command command);

  // For request threads. It offers their core to a learner that is falling behind, and never waits.
  void GiveWayIfOverdue() const;

 private:
  using Clock = std::chrono::steady_clock;

  void Run();

  Commit commit_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<Command> waiting_;
  size_t waiting_entries_ = 0;
  bool stopping_ = false;
  std::atomic<Clock::time_point> overdue_at_ = Clock::time_point::max();
  std::thread thread_;
};

}  // namespace lede
