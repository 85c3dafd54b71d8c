#include "server/http_server.h"

#include <microhttpd.h>

#include <cstdint>
#include <optional>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/synchronization/mutex.h"
#include "base/status.h"
#include "server/cores.h"
#include "server/listener.h"
#include "server/origin.h"

namespace lede {
namespace {

constexpr unsigned kMaxConnections = 10'000;
// Many clients read no reply until they have sent it all, so a body over the limit is read and
// dropped, up to this size.
constexpr uint64_t kMaxDroppedBytes = uint64_t{4} * kMaxRequestBytes;

struct HttpRoute {
  Method method;
  CallRecorder& recorder;
};

// Lives from a request's headers until its reply is sent or its connection closes.
struct Request {
  std::string body;
  uint64_t body_bytes = 0;

  // The rest is for a request that is admitted to a method.
  const HttpRoute* route = nullptr;
  CallRecorder::Clock::time_point start;
  std::unique_ptr<google::protobuf::Message> message;
  std::unique_ptr<google::protobuf::Message> response;
  std::optional<absl::Status> outcome;
  bool suspended = false;
};

const char* Header(MHD_Connection* connection, const char* name) {
  return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

MHD_Result Send(MHD_Connection* connection, HttpReply reply) {
  MHD_Response* response =
      MHD_create_response_from_buffer(reply.body.size(), reply.body.data(), MHD_RESPMEM_MUST_COPY);
  MHD_add_response_header(response, "Content-Type", reply.content_type);
  MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
  for (const auto& [name, value] : reply.headers) MHD_add_response_header(response, name, value);
  const MHD_Result result = MHD_queue_response(connection, reply.status, response);
  MHD_destroy_response(response);
  return result;
}

HttpReply TooLarge() {
  return ErrorReply(absl::ResourceExhaustedError(absl::StrCat(
                        "the body is over ", kMaxRequestBytes >> 20, " MiB; send smaller batches")),
                    MHD_HTTP_CONTENT_TOO_LARGE);
}

HttpReply WrongVerb(const char* allowed) {
  HttpReply reply = ErrorReply(absl::UnimplementedError(absl::StrCat("this path takes ", allowed)),
                               MHD_HTTP_METHOD_NOT_ALLOWED);
  reply.headers = {{"Allow", allowed}};
  return reply;
}

MHD_Result SendOutcome(MHD_Connection* connection, const Request& request) {
  HttpReply reply =
      request.outcome->ok() ? JsonReply(*request.response) : ErrorReply(*request.outcome);
  request.route->recorder.Record(request.outcome->code(), request.start);
  return Send(connection, std::move(reply));
}

class EpollServer final : public HttpServer {
 public:
  explicit EpollServer(HttpOptions options) : options_(std::move(options)) {}

  ~EpollServer() override {
    if (daemon_ == nullptr) return;
    {
      const absl::MutexLock lock(&mutex_);
      open_ = false;
      const auto is_zero = +[](int* count) { return *count == 0; };
      mutex_.Await(absl::Condition(is_zero, &unanswered_calls_));
      mutex_.AwaitWithTimeout(absl::Condition(is_zero, &unsent_calls_), kShutdownGrace);
    }
    MHD_stop_daemon(daemon_);
  }

  absl::Status Start() {
    LEDE_ASSIGN_OR_RETURN(Listener listener, Listener::Open(options_.address));
    address_ = listener.address();
    daemon_ = MHD_start_daemon(MHD_USE_EPOLL_INTERNAL_THREAD | MHD_ALLOW_SUSPEND_RESUME, /*port=*/0,
                               nullptr, nullptr, &OnProgress, this,             //
                               MHD_OPTION_NOTIFY_COMPLETED, &OnEnd, this,       //
                               MHD_OPTION_LISTEN_SOCKET, listener.Release(),    //
                               MHD_OPTION_THREAD_POOL_SIZE, UsableCoreCount(),  //
                               MHD_OPTION_CONNECTION_LIMIT, kMaxConnections,    //
                               MHD_OPTION_CONNECTION_TIMEOUT,
                               static_cast<unsigned>(absl::ToInt64Seconds(options_.idle_timeout)),
                               MHD_OPTION_END);
    return daemon_ != nullptr ? absl::OkStatus()
                              : absl::InternalError("cannot start HTTP on " + address_);
  }

  void Open(const MethodTable& methods, CallMetrics& metrics) override {
    const absl::MutexLock lock(&mutex_);
    for (const Method& method : methods) {
      routes_.emplace(HttpPath(*method.descriptor),
                      HttpRoute{method, metrics.NewRecorder("http", method.descriptor->name())});
    }
    open_ = true;
  }

  const std::string& address() const override { return address_; }

 private:
  // Runs for the headers, for each piece of the body, at the body's end, and after a resume.
  static MHD_Result OnProgress(void* server, MHD_Connection* connection, const char* path,
                               const char* verb, const char* /*version*/, const char* piece,
                               size_t* piece_size, void** state) {
    auto* request = static_cast<Request*>(*state);
    if (request == nullptr) {
      *state = new Request;
      uint64_t declared = 0;
      const bool huge =
          absl::SimpleAtoi(absl::NullSafeStringView(Header(connection, "Content-Length")),
                           &declared) &&
          declared > kMaxDroppedBytes;
      return huge ? Send(connection, TooLarge()) : MHD_YES;
    }
    if (const size_t size = std::exchange(*piece_size, 0); size > 0) {
      request->body_bytes += size;
      if (request->body_bytes <= kMaxRequestBytes) request->body.append(piece, size);
      return request->body_bytes <= kMaxDroppedBytes ? MHD_YES : MHD_NO;
    }
    if (request->route != nullptr) return SendOutcome(connection, *request);
    return static_cast<EpollServer*>(server)->Dispatch(connection, verb, path, *request);
  }

  static void OnEnd(void* server, MHD_Connection*, void** state, MHD_RequestTerminationCode) {
    const std::unique_ptr<Request> request(static_cast<Request*>(std::exchange(*state, nullptr)));
    if (request == nullptr || request->route == nullptr) return;
    auto& self = *static_cast<EpollServer*>(server);
    const absl::MutexLock lock(&self.mutex_);
    --self.unsent_calls_;
  }

  MHD_Result Dispatch(MHD_Connection* connection, absl::string_view verb, const std::string& path,
                      Request& request) {
    if (request.body_bytes > kMaxRequestBytes) return Send(connection, TooLarge());
    for (const HttpPages* pages : {&options_.pages, &options_.unlisted_pages}) {
      const auto page = pages->find(path);
      if (page == pages->end()) continue;
      return Send(connection,
                  verb == "GET" || verb == "HEAD" ? page->second() : WrongVerb("GET, HEAD"));
    }
    if (const char* origin = Header(connection, "Origin");
        origin != nullptr &&
        !IsOwnOrigin(origin, absl::NullSafeStringView(Header(connection, "Host")),
                     options_.address)) {
      return Send(connection, ErrorReply(absl::PermissionDeniedError(
                                  "Origin: other sites' pages may not call lede; call it from "
                                  "your own server, without this header")));
    }
    if (std::optional<HttpReply> refusal = Admit(verb, path, request)) {
      return Send(connection, *std::move(refusal));
    }
    return Call(connection, request);
  }

  // Gives the request its route, or says why not.
  std::optional<HttpReply> Admit(absl::string_view verb, const std::string& path,
                                 Request& request) {
    const absl::MutexLock lock(&mutex_);
    if (!open_) return ErrorReply(absl::UnavailableError("lede is starting or stopping; retry"));
    const auto route = routes_.find(path);
    if (route == routes_.end()) {
      const auto path_of = [](std::string* out, const auto& entry) { *out += entry.first; };
      return ErrorReply(absl::NotFoundError(
          absl::StrCat("no such path; POST to ", absl::StrJoin(routes_, ", ", path_of), " or GET ",
                       absl::StrJoin(options_.pages, ", ", path_of))));
    }
    if (verb != "POST") return WrongVerb("POST");
    request.route = &route->second;
    ++unanswered_calls_;
    ++unsent_calls_;
    return std::nullopt;
  }

  MHD_Result Call(MHD_Connection* connection, Request& request) {
    const auto done = [this, connection, &request](absl::Status status) {
      const absl::MutexLock lock(&mutex_);
      request.outcome = std::move(status);
      if (request.suspended) MHD_resume_connection(connection);
      --unanswered_calls_;
    };
    const Method& method = request.route->method;
    request.start = CallRecorder::Clock::now();
    request.message = NewMessage(method.descriptor->input_type());
    request.response = NewMessage(method.descriptor->output_type());
    const absl::Status parsed = ParseJsonRequest(std::exchange(request.body, {}), *request.message);
    if (parsed.ok()) {
      method.handler(*request.message, *request.response, done);
    } else {
      done(parsed);
    }
    if (const absl::MutexLock lock(&mutex_); !request.outcome.has_value()) {
      request.suspended = true;
      MHD_suspend_connection(connection);
      return MHD_YES;
    }
    return SendOutcome(connection, request);
  }

  const HttpOptions options_;
  std::string address_;
  MHD_Daemon* daemon_ = nullptr;

  // Also orders each request's suspension with its outcome.
  absl::Mutex mutex_;
  std::map<std::string, HttpRoute> routes_ ABSL_GUARDED_BY(mutex_);
  bool open_ ABSL_GUARDED_BY(mutex_) = false;
  int unanswered_calls_ ABSL_GUARDED_BY(mutex_) = 0;
  int unsent_calls_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace

absl::StatusOr<std::unique_ptr<HttpServer>> HttpServer::Start(HttpOptions options) {
  auto server = std::make_unique<EpollServer>(std::move(options));
  LEDE_RETURN_IF_ERROR(server->Start());
  return server;
}

}  // namespace lede
