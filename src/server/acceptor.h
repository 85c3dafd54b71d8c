#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <thread>

#include "server/listener.h"

namespace lede {

// Accepts connections on a thread of its own, and remembers their sockets, which gRPC would not
// tell.
class Acceptor {
 public:
  // `on_connection` takes the listener's socket, and a new non-blocking one that it must close.
  Acceptor(Listener listener, std::function<void(int, int)> on_connection);
  ~Acceptor() { Stop(); }

  // Refuses connections from now on.
  void Stop();

  // The socket last accepted from that port of any client, or -1. It may since have been closed and
  // its number reused. Thread-safe.
  int SocketFrom(uint16_t port) const { return sockets_[port].load(std::memory_order_relaxed) - 1; }

 private:
  void Run();

  const int listener_;
  const std::function<void(int, int)> on_connection_;
  std::array<std::atomic<int>, 1 << 16> sockets_ = {};
  std::atomic<bool> is_stopping_ = false;
  std::thread thread_;
};

}  // namespace lede
