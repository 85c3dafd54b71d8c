#pragma once

#include <memory>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "lede/engine.h"

namespace lede {

struct DaemonOptions {
  v1::Config config;
  EngineOptions engine;
  std::string data_directory = "./lede-data";
  // Each is HOST:PORT, where the host is a name, an IPv4 address or an IPv6 address in brackets,
  // and port 0 takes any free port.
  std::string grpc_address = "127.0.0.1:7100";
  std::string http_address = "127.0.0.1:7180";
  bool serves_sample_site = false;
};

// A store, an engine on it, and the gRPC and HTTP servers in front. Thread-safe.
class Daemon {
 public:
  // Returns once both servers are answering, having logged where.
  static absl::StatusOr<std::unique_ptr<Daemon>> Start(const DaemonOptions& options);

  // Stops taking calls, gives open ones a moment to finish, and writes a checkpoint.
  virtual ~Daemon() = default;

  virtual Engine& engine() = 0;

  // The bound addresses, as numeric HOST:PORT.
  virtual const std::string& grpc_address() const = 0;
  virtual const std::string& http_address() const = 0;

  // Applies a config that has been read again, or keeps the old one whole if the reading failed
  // or the engine refuses it. The outcome goes to the log and the metrics.
  virtual void Reload(const absl::StatusOr<v1::Config>& config) = 0;
};

}  // namespace lede
