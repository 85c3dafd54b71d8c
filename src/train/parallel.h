#pragma once

#include <cstddef>

#include "absl/functional/function_ref.h"

namespace lede {

// Calls work(thread, task) for each task below `tasks`, with `thread` below `threads`. One thread
// takes them in order. Passes on an exception once all have stopped.
void RunInParallel(int threads, size_t tasks, absl::FunctionRef<void(int, size_t)> work);

// Parts `count` things into one run for each thread, and calls work(run, begin, end) for each.
inline void RunInShares(int threads, size_t count,
                        absl::FunctionRef<void(int, size_t, size_t)> work) {
  RunInParallel(threads, threads, [&](int, size_t run) {
    work(static_cast<int>(run), count * run / threads, count * (run + 1) / threads);
  });
}

}  // namespace lede
