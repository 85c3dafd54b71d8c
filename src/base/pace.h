#pragma once

#include <chrono>

namespace lede {

// Says that the calling thread's work can wait for requests, for this long from now. After that it
// takes its fair share of the core, since a scheduler starves a thread that always gives way.
void GiveWayFor(std::chrono::milliseconds patience);

// Call often in long loops. While the thread gives way, it offers the core to waiting threads
// every few tens of microseconds.
void Pace();

std::chrono::nanoseconds ThreadCpuTime();

}  // namespace lede
