#include "base/pace.h"

#include <chrono>
#include <thread>

namespace lede {
namespace {

using Clock = std::chrono::steady_clock;
constexpr std::chrono::microseconds kSlice{50};

thread_local bool gives_way = false;
thread_local Clock::time_point patience_end;
thread_local Clock::time_point slice_end;

}  // namespace

void GiveWayFor(std::chrono::milliseconds patience) {
  gives_way = true;
  patience_end = Clock::now() + patience;
}

std::chrono::nanoseconds ThreadCpuTime() {
  timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

void Pace() {
  if (!gives_way || Clock::now() < slice_end) return;
  std::this_thread::yield();
  slice_end = Clock::now() + kSlice;
  gives_way = slice_end < patience_end;
}

}  // namespace lede
