#include "engine/learner_thread.h"

#include <pthread.h>

#include "base/pace.h"

namespace lede {
namespace {

constexpr std::chrono::milliseconds kLongestWait{20};
// A commit gives way to requests for the first of these, and after the second they give way to it.
constexpr std::chrono::milliseconds kPatience{15};
constexpr std::chrono::milliseconds kOverdue{50};
constexpr size_t kMaxWaitingEntries = 500'000;

}  // namespace

LearnerThread::~LearnerThread() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_one();
  thread_.join();
}

void LearnerThread::Submit(Command command) {
  std::unique_lock lock(mutex_);
  if (waiting_entries_ + command.entries > kMaxWaitingEntries) {
    lock.unlock();
    command.done(absl::UnavailableError("too many writes are waiting: try again shortly"));
    return;
  }
  waiting_entries_ += command.entries;
  waiting_.push_back(std::move(command));
  lock.unlock();
  wake_.notify_one();
}

void LearnerThread::GiveWayIfOverdue() const {
  if (Clock::now() > overdue_at_.load(std::memory_order_relaxed)) std::this_thread::yield();
}

void LearnerThread::Run() {
  pthread_setname_np(pthread_self(), "lede-learner");

  std::vector<Command> commands;
  for (Clock::time_point started = Clock::now();; commands.clear()) {
    std::unique_lock lock(mutex_);
    wake_.wait_until(lock, started + kLongestWait, [&] { return stopping_ || !waiting_.empty(); });
    if (stopping_ && waiting_.empty()) return;
    size_t entries = 0;
    while (!waiting_.empty() && entries + waiting_.front().entries <= Learner::kMaxEntries) {
      if (waiting_.front().starts_group && !commands.empty()) break;
      entries += waiting_.front().entries;
      commands.push_back(std::move(waiting_.front()));
      waiting_.pop_front();
    }
    waiting_entries_ -= entries;
    lock.unlock();
    started = Clock::now();
    GiveWayFor(kPatience);
    overdue_at_.store(started + kOverdue, std::memory_order_relaxed);
    commit_(commands);
    overdue_at_.store(Clock::time_point::max(), std::memory_order_relaxed);
  }
}

}  // namespace lede
