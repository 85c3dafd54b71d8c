#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "server/call_metrics.h"
#include "server/http_json.h"
#include "server/method.h"

namespace lede {

// What GET answers, by path. They run on the server's threads, and must not block.
using HttpPages = std::map<std::string, std::function<HttpReply()>>;

struct HttpOptions {
  std::string address;  // HOST:PORT.
  HttpPages pages;
  HttpPages unlisted_pages;  // The reply to an unknown path does not name these.
  absl::Duration idle_timeout = absl::Seconds(60);
};

// Serves pages, and a table of methods as POST /v1/<method> with JSON bodies, on an epoll thread
// per core. A streaming method takes one request per POST.
class HttpServer {
 public:
  // Pages are served at once, and methods are UNAVAILABLE until Open.
  static absl::StatusOr<std::unique_ptr<HttpServer>> Start(HttpOptions options);

  // Waits for every handler's `done`, and gives their replies a moment to go out.
  virtual ~HttpServer() = default;

  // Call it once. Calls are counted in `metrics`, which must outlive the server.
  virtual void Open(const MethodTable& methods, CallMetrics& metrics) = 0;

  // The bound address, as numeric HOST:PORT.
  virtual const std::string& address() const = 0;
};

}  // namespace lede
