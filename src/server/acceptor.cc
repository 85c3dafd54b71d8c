#include "server/acceptor.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>

namespace lede {

Acceptor::Acceptor(Listener listener, std::function<void(int, int)> on_connection)
    : listener_(listener.Release()),
      on_connection_(std::move(on_connection)),
      thread_(&Acceptor::Run, this) {}

void Acceptor::Stop() {
  if (is_stopping_.exchange(true)) return;
  shutdown(listener_, SHUT_RDWR);
  thread_.join();
  close(listener_);
}

void Acceptor::Run() {
  for (pollfd waiting{listener_, POLLIN}; !is_stopping_; poll(&waiting, 1, -1)) {
    sockaddr_in6 peer = {};  // The port is in the same place for IPv4.
    socklen_t size = sizeof peer;
    const int socket =
        accept4(listener_, reinterpret_cast<sockaddr*>(&peer), &size, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (socket >= 0) {
      const int on = 1;
      setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
      sockets_[ntohs(peer.sin6_port)].store(socket + 1, std::memory_order_relaxed);
      on_connection_(listener_, socket);
    } else if (errno != EAGAIN && !is_stopping_) {
      // Most likely out of descriptors, until other connections close.
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
  }
}

}  // namespace lede
