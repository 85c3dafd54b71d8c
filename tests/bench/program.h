#pragma once

#include <chrono>
#include <iostream>

#include "absl/flags/parse.h"
#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/synchronization/mutex.h"
#include "base/allocator.h"

namespace lede {

// Seconds on a monotonic clock.
inline double Seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// Prints one line of a benchmark program's result, as run.py reads it.
template <typename Value>
void PrintFigure(absl::string_view name, const Value& value) {
  std::cout << name << ' ' << value << std::endl;
}

// The main function of a benchmark program.
inline int RunProgram(int argc, char** argv, absl::Status (*run)()) {
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);  // As in the daemon.
  absl::ParseCommandLine(argc, argv);
  const absl::Status status = run();
  if (!status.ok()) std::cerr << argv[0] << ": " << status << '\n';
  return status.ok() ? 0 : 1;
}

}  // namespace lede
