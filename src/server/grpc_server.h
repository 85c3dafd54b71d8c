#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "server/call_metrics.h"
#include "server/method.h"

namespace lede {

// Serves a table of methods over gRPC, with standard health and reflection. Each core that the
// process may use gets a thread and a completion queue, and handlers run on those threads.
class GrpcServer {
 public:
  // `address` is HOST:PORT. Calls are counted in `metrics`, which must outlive the server.
  static absl::StatusOr<std::unique_ptr<GrpcServer>> Start(const std::string& address,
                                                           MethodTable methods,
                                                           CallMetrics& metrics);

  // Gives open calls a moment, cancels the rest, and waits for every handler's `done`.
  virtual ~GrpcServer() = default;

  // The bound address, as numeric HOST:PORT.
  virtual const std::string& address() const = 0;
};

}  // namespace lede
