#include "train/parallel.h"

#include <atomic>
#include <future>
#include <utility>
#include <vector>

namespace lede {

void RunInParallel(int threads, size_t tasks, absl::FunctionRef<void(int, size_t)> work) {
  std::atomic<size_t> next = 0;
  const auto run = [&](int thread) {
    for (size_t task = next++; task < tasks; task = next++) work(thread, task);
  };
  std::vector<std::future<void>> others;
  for (int thread = 1; thread < threads && std::cmp_less(thread, tasks); ++thread) {
    others.push_back(std::async(std::launch::async, run, thread));
  }
  run(0);
  for (std::future<void>& other : others) other.get();
}

}  // namespace lede
