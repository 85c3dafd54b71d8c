#include "server/signals.h"

#include <algorithm>
#include <csignal>

namespace lede {
namespace {

sigset_t HeldSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGTERM, SIGINT, SIGHUP}) sigaddset(&signals, signal);
  return signals;
}

}  // namespace

void HoldSignals() {
  const sigset_t signals = HeldSignals();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
}

int AwaitSignal(absl::Duration timeout) {
  const sigset_t signals = HeldSignals();
  const timespec limit = absl::ToTimespec(timeout);
  return std::max(sigtimedwait(&signals, nullptr, &limit), 0);
}

}  // namespace lede
