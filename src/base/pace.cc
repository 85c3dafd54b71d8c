#include "base/pace.h"

#include <chrono>
#include <thread>

namespace lede {
namespace {

using Clock = std::chrono::steady_clock;
constexpr std::chrono::microseconds kSlice{50};

thread_local bool in_background = false;
thread_local Clock::time_point slice_end;

}  // namespace

void RunInBackground() { in_background = true; }

std::chrono::nanoseconds ThreadCpuTime() {
  timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

void Pace() {
  if (!in_background || Clock::now() < slice_end) return;
  std::this_thread::yield();
  slice_end = Clock::now() + kSlice;
}

}  // namespace lede
