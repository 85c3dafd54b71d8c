#include "server/listener.h"

#include <netdb.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstring>
#include <memory>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "base/status.h"

namespace lede {
namespace {

using AddressList = std::unique_ptr<addrinfo, decltype(&freeaddrinfo)>;

absl::StatusOr<AddressList> Resolve(absl::string_view address) {
  absl::string_view host = WithoutPort(address);
  absl::string_view port_text = address.substr(host.size());
  const bool bracketed = absl::ConsumePrefix(&host, "[") && absl::ConsumeSuffix(&host, "]");
  uint32_t port = 0;
  if (host.empty() || bracketed != absl::StrContains(host, ':') ||
      !absl::ConsumePrefix(&port_text, ":") || !absl::SimpleAtoi(port_text, &port) ||
      port > UINT16_MAX) {
    return Invalid("write it as HOST:PORT, such as 127.0.0.1:7100 or [::1]:7100, with a port from ",
                   "0 to 65535");
  }
  const addrinfo hints = {.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  const int error =
      getaddrinfo(std::string(host).c_str(), absl::StrCat(port).c_str(), &hints, &found);
  if (error != 0) return Invalid(gai_strerror(error));
  return AddressList(found, freeaddrinfo);
}

const addrinfo& PreferIpv4(const addrinfo& first) {
  for (const addrinfo* entry = &first; entry != nullptr; entry = entry->ai_next) {
    if (entry->ai_family == AF_INET) return *entry;
  }
  return first;
}

std::string BoundAddress(int socket) {
  sockaddr_storage storage{};
  auto* address = reinterpret_cast<sockaddr*>(&storage);
  socklen_t size = sizeof storage;
  getsockname(socket, address, &size);
  char host[NI_MAXHOST] = "";
  char port[NI_MAXSERV] = "";
  getnameinfo(address, size, host, sizeof host, port, sizeof port, NI_NUMERICHOST | NI_NUMERICSERV);
  return storage.ss_family == AF_INET6 ? absl::StrCat("[", host, "]:", port)
                                       : absl::StrCat(host, ":", port);
}

}  // namespace

absl::string_view WithoutPort(absl::string_view address) {
  return absl::EndsWith(address, "]") ? address : address.substr(0, address.rfind(':'));
}

absl::StatusOr<Listener> Listener::Open(const std::string& address) {
  const auto refuse = [&](absl::string_view why) {
    return absl::FailedPreconditionError(absl::StrCat("cannot listen on ", address, ": ", why));
  };
  const absl::StatusOr<AddressList> found = Resolve(address);
  if (!found.ok()) return refuse(found.status().message());
  const addrinfo& chosen = PreferIpv4(**found);

  Listener listener(socket(chosen.ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  // SO_REUSEADDR lets a restart take its port back from connections that are still closing.
  const int on = 1;
  if (listener.socket_ < 0 ||
      setsockopt(listener.socket_, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
      bind(listener.socket_, chosen.ai_addr, chosen.ai_addrlen) != 0 ||
      listen(listener.socket_, SOMAXCONN) != 0) {
    return refuse(errno == EADDRINUSE ? "the port is in use; stop what has it, or choose another"
                                      : std::strerror(errno));
  }
  listener.address_ = BoundAddress(listener.socket_);
  return listener;
}

Listener::~Listener() {
  if (socket_ >= 0) close(socket_);
}

}  // namespace lede
