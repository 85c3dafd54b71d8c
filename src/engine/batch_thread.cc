#include "engine/batch_thread.h"

#include <pthread.h>

#include "base/pace.h"

namespace lede {
namespace {

constexpr size_t kMaxWaitingJobs = 256;
constexpr std::chrono::seconds kPatience{2};

}  // namespace

BatchThread::~BatchThread() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_one();
  thread_.join();
}

bool BatchThread::Submit(std::function<void()> job) {
  const std::lock_guard lock(mutex_);
  if (waiting_.size() == kMaxWaitingJobs) return false;
  waiting_.push_back(std::move(job));
  wake_.notify_one();
  return true;
}

void BatchThread::Run() {
  pthread_setname_np(pthread_self(), "lede-batch");
  for (;;) {
    std::unique_lock lock(mutex_);
    wake_.wait(lock, [&] { return stopping_ || !waiting_.empty(); });
    if (waiting_.empty()) return;
    const std::function<void()> job = std::move(waiting_.front());
    waiting_.pop_front();
    lock.unlock();
    GiveWayFor(kPatience);
    job();
  }
}

}  // namespace lede
