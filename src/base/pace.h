#pragma once

#include <chrono>

namespace lede {

// Marks the calling thread as one whose work can wait for requests.
void RunInBackground();

// Call often in long loops. On a background thread it offers the core to waiting threads every
// few tens of microseconds; elsewhere it does nothing.
void Pace();

std::chrono::nanoseconds ThreadCpuTime();

}  // namespace lede
