#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

namespace lede {

// Runs long jobs one after another, giving way to requests wherever they call Pace. Thread-safe.
class BatchThread {
 public:
  BatchThread() : thread_([this] { Run(); }) {}
  // Finishes the jobs that are waiting.
  ~BatchThread();

  // Returns false, and drops the job, if too many are waiting.
  bool Submit(std::function<void()> job);

 private:
  void Run();

  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<std::function<void()>> waiting_;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace lede
