#pragma once

#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace lede {

// What comes before ":PORT" in an address, or all of it if it has no port.
absl::string_view WithoutPort(absl::string_view address);

// A listening TCP socket, closed with the object.
class Listener {
 public:
  // `address` is HOST:PORT, with an IPv6 host in brackets. A name stands for its first IPv4
  // address, or if it has none, its first IPv6 address. An error says what to change.
  static absl::StatusOr<Listener> Open(const std::string& address);

  Listener(Listener&& other) noexcept
      : socket_(other.Release()), address_(std::move(other.address_)) {}
  ~Listener();

  // Numeric HOST:PORT, with the port that was really taken.
  const std::string& address() const { return address_; }

  // Leaves it to the caller to close the socket.
  int Release() { return std::exchange(socket_, -1); }

 private:
  explicit Listener(int socket) : socket_(socket) {}

  int socket_;
  std::string address_;
};

}  // namespace lede
