#pragma once

#include "absl/time/time.h"

namespace lede {

// Keeps SIGTERM, SIGINT and SIGHUP for AwaitSignal, and ignores SIGPIPE. Call it before any thread
// is started, since threads inherit it.
void HoldSignals();

// Returns the next held signal, or 0 if none comes in time.
int AwaitSignal(absl::Duration timeout = absl::InfiniteDuration());

}  // namespace lede
