#include "server/outbox.h"

#include <netinet/in.h>
#include <netinet/tcp.h>

#include <algorithm>
#include <cstdlib>

namespace lede {
namespace {

constexpr std::chrono::microseconds kLongestWait{200};

// It does no harm on the wrong socket, or on none.
void Cork(int socket, int is_on) {
  setsockopt(socket, IPPROTO_TCP, TCP_CORK, &is_on, sizeof is_on);
}

uint16_t PortOf(const std::string& peer) { return std::atoi(peer.c_str() + peer.rfind(':') + 1); }

}  // namespace

void Outbox::Add(const grpc::ServerContext& call, GrpcExchange& exchange, Completion& respond) {
  if (letters_.empty()) deadline_ = Clock::now() + kLongestWait;
  letters_.push_back({&call, &exchange, &respond});
}

void Outbox::Handle() {
  if (letters_.size() > 1 && letters_[0].exchange->method().anticipate) {
    const Method& method = letters_[0].exchange->method();
    requests_.clear();
    for (const Letter& letter : letters_) {
      if (&letter.exchange->method() == &method) requests_.push_back(&letter.exchange->request());
    }
    method.anticipate(requests_);
  }
  std::erase_if(letters_, [](const Letter& letter) { return !letter.exchange->Start(); });
}

void Outbox::Send() {
  Handle();
  if (letters_.size() > 1) {
    for (Letter& letter : letters_)
      letter.socket = acceptor_.SocketFrom(PortOf(letter.call->peer()));
    std::ranges::stable_sort(letters_, {}, &Letter::socket);
  }
  for (auto first = letters_.begin(); first != letters_.end();) {
    const int socket = first->socket;
    const auto last = std::ranges::upper_bound(first, letters_.end(), socket, {}, &Letter::socket);
    const bool are_several = last - first > 1;
    if (are_several) Cork(socket, 1);
    for (; first != last; ++first) (*first->respond)(true);
    if (are_several) Cork(socket, 0);
  }
  letters_.clear();
}

}  // namespace lede
