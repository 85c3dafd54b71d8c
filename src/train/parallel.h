#pragma once

#include <cstddef>

#include "absl/functional/function_ref.h"

namespace lede {

// Calls work(thread, task) for each task below `tasks`, with `thread` below `threads`. One thread
// takes them in order. Passes on an exception once all have stopped.
void RunInParallel(int threads, size_t tasks, absl::FunctionRef<void(int, size_t)> work);

}  // namespace lede
