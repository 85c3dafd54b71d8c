#include "tests/bench/connection.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "absl/container/inlined_vector.h"
#include "base/status.h"

namespace lede {
namespace {

// A gRPC message starts with a compression flag and a big-endian length.
constexpr size_t kPrefixSize = 5;
constexpr int32_t kWindowSize = 1 << 30;

void AppendMessage(absl::string_view message, std::string& out) {
  const uint32_t length = htonl(static_cast<uint32_t>(message.size()));
  out.push_back(0);
  out.append(reinterpret_cast<const char*>(&length), sizeof(length));
  out.append(message.data(), message.size());
}

absl::string_view Text(const uint8_t* data, size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

nghttp2_nv Header(absl::string_view name, absl::string_view value) {
  const auto bytes = [](absl::string_view text) {
    return reinterpret_cast<uint8_t*>(const_cast<char*>(text.data()));
  };
  return {bytes(name), bytes(value), name.size(), value.size(), NGHTTP2_NV_FLAG_NONE};
}

Call& CallOf(nghttp2_session* session, int32_t stream_id) {
  return *static_cast<Call*>(nghttp2_session_get_stream_user_data(session, stream_id));
}

ssize_t ReadBody(nghttp2_session*, int32_t, uint8_t* buffer, size_t capacity, uint32_t* flags,
                 nghttp2_data_source* source, void*) {
  Call& call = *static_cast<Call*>(source->ptr);
  if (call.streaming && call.unsent.empty()) return NGHTTP2_ERR_DEFERRED;
  const size_t size = call.unsent.copy(reinterpret_cast<char*>(buffer), capacity);
  call.unsent.erase(0, size);
  if (!call.streaming && call.unsent.empty()) *flags |= NGHTTP2_DATA_FLAG_EOF;
  return static_cast<ssize_t>(size);
}

absl::Status SystemError(absl::string_view action) {
  return absl::UnavailableError(absl::StrCat(action, ": ", std::strerror(errno)));
}

}  // namespace

absl::StatusOr<std::unique_ptr<Connection>> Connection::Open(uint16_t port) {
  std::unique_ptr<Connection> connection(new Connection(socket(AF_INET, SOCK_STREAM, 0)));
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  const int on = 1;
  if (connect(connection->socket_, reinterpret_cast<const sockaddr*>(&address), sizeof(address)) ||
      setsockopt(connection->socket_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on))) {
    return SystemError(absl::StrCat("connecting to port ", port));
  }
  return connection;
}

Connection::Connection(int socket) : socket_(socket) {
  nghttp2_session_callbacks* callbacks = nullptr;
  nghttp2_session_callbacks_new(&callbacks);
  nghttp2_session_callbacks_set_on_data_chunk_recv_callback(
      callbacks, [](nghttp2_session* session, uint8_t, int32_t stream_id, const uint8_t* data,
                    size_t size, void* self) {
        static_cast<Connection*>(self)->OnData(CallOf(session, stream_id), Text(data, size));
        return 0;
      });
  nghttp2_session_callbacks_set_on_header_callback(
      callbacks, [](nghttp2_session* session, const nghttp2_frame* frame, const uint8_t* name,
                    size_t name_size, const uint8_t* value, size_t size, uint8_t, void* self) {
        if (Text(name, name_size) == "grpc-status") {
          CallOf(session, frame->hd.stream_id).succeeded = Text(value, size) == "0";
        } else if (Text(name, name_size) == "grpc-message") {
          static_cast<Connection*>(self)->last_message_ = std::string(Text(value, size));
        }
        return 0;
      });
  nghttp2_session_callbacks_set_on_stream_close_callback(
      callbacks, [](nghttp2_session* session, int32_t stream_id, uint32_t, void* self) {
        Connection& connection = *static_cast<Connection*>(self);
        Call& call = CallOf(session, stream_id);
        call.open = false;
        if (!call.succeeded) {
          connection.status_.Update(
              absl::InternalError(absl::StrCat("a call failed: ", connection.last_message_)));
        }
        return 0;
      });
  nghttp2_session_client_new(&session_, callbacks, this);
  nghttp2_session_callbacks_del(callbacks);

  const nghttp2_settings_entry window{NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, kWindowSize};
  nghttp2_submit_settings(session_, NGHTTP2_FLAG_NONE, &window, 1);
  nghttp2_session_set_local_window_size(session_, NGHTTP2_FLAG_NONE, 0, kWindowSize);
}

Connection::~Connection() {
  nghttp2_session_del(session_);
  close(socket_);
}

void Connection::StartUnary(absl::string_view method, absl::string_view request, Call& call) {
  AppendMessage(request, call.unsent);
  Start(method, call);
}

void Connection::StartStream(absl::string_view method, Call& call) {
  call.streaming = true;
  Start(method, call);
}

void Connection::Write(absl::string_view request, Call& stream) {
  AppendMessage(request, stream.unsent);
  nghttp2_session_resume_data(session_, stream.stream_id);
}

void Connection::Start(absl::string_view method, Call& call) {
  const std::array headers = {Header(":method", "POST"),
                              Header(":scheme", "http"),
                              Header(":path", method),
                              Header(":authority", "localhost"),
                              Header("content-type", "application/grpc"),
                              Header("te", "trailers")};
  const nghttp2_data_provider body{{.ptr = &call}, ReadBody};
  call.open = true;
  call.succeeded = false;
  call.stream_id =
      nghttp2_submit_request(session_, nullptr, headers.data(), headers.size(), &body, &call);
  if (call.stream_id < 0) status_.Update(absl::InternalError(nghttp2_strerror(call.stream_id)));
}

absl::Status Connection::Exchange(std::span<const std::unique_ptr<Connection>> connections,
                                  int wait_ms) {
  absl::InlinedVector<pollfd, 8> sockets;
  for (const auto& connection : connections) {
    connection->Send();
    sockets.push_back({connection->socket_, POLLIN});
    if (!connection->unsent_.empty()) sockets.back().events |= POLLOUT;
  }
  if (poll(sockets.data(), sockets.size(), wait_ms) < 0) return SystemError("poll");
  for (size_t i = 0; i < sockets.size(); ++i) {
    if (sockets[i].revents & ~POLLOUT) connections[i]->Receive();
    LEDE_RETURN_IF_ERROR(connections[i]->status_);
  }
  return absl::OkStatus();
}

void Connection::Send() {
  const uint8_t* data = nullptr;
  for (ssize_t size = 0; (size = nghttp2_session_mem_send(session_, &data)) > 0;) {
    unsent_.append(reinterpret_cast<const char*>(data), size);
  }
  if (unsent_.empty()) return;
  const ssize_t sent = send(socket_, unsent_.data(), unsent_.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  if (sent >= 0) {
    unsent_.erase(0, sent);
  } else if (errno != EAGAIN) {
    status_.Update(SystemError("send"));
  }
}

void Connection::Receive() {
  std::array<uint8_t, 1 << 17> buffer;
  const ssize_t size = recv(socket_, buffer.data(), buffer.size(), 0);
  if (size <= 0 || nghttp2_session_mem_recv(session_, buffer.data(), size) < 0) {
    status_.Update(absl::UnavailableError("the server broke off the connection"));
  }
}

void Connection::OnData(Call& call, absl::string_view data) {
  call.unread.append(data.data(), data.size());
  while (call.unread.size() >= kPrefixSize) {
    uint32_t length = 0;
    std::memcpy(&length, &call.unread[1], sizeof(length));
    length = ntohl(length);
    if (call.unread.size() < kPrefixSize + length) return;
    status_.Update(call.on_reply(absl::string_view(call.unread).substr(kPrefixSize, length)));
    call.unread.erase(0, kPrefixSize + length);
  }
}

}  // namespace lede
