#include "server/daemon.h"

#include <atomic>
#include <cstdint>
#include <optional>
#include <utility>

#include "base/log.h"
#include "base/status.h"
#include "server/grpc_server.h"
#include "server/http_server.h"
#include "server/listener.h"
#include "server/metrics_page.h"
#include "server/web_pages.h"

namespace lede {
namespace {

HttpReply TextReply(unsigned status, std::string text) {
  return {status, std::move(text), "text/plain; charset=utf-8"};
}

class RunningDaemon final : public Daemon {
 public:
  ~RunningDaemon() override {
    const bool was_ready = ready_.exchange(false);
    if (was_ready) LogInfo("shutting down");
    grpc_.reset();
    http_.reset();
    engine_.reset();
    store_.reset();
    if (was_ready) LogInfo("stopped");
  }

  // Recovery can be long, so both ports are claimed before it, and /healthz answers during it.
  absl::Status Start(const DaemonOptions& options) {
    LEDE_ASSIGN_OR_RETURN(std::optional<Listener> grpc_claim, Listener::Open(options.grpc_address));
    LEDE_ASSIGN_OR_RETURN(http_, HttpServer::Start(Pages(options)));
    LEDE_ASSIGN_OR_RETURN(store_, OpenDiskStore(options.data_directory));
    LEDE_ASSIGN_OR_RETURN(engine_, Engine::Open(options.config, *store_, options.engine));

    const MethodTable methods = EngineMethods(*engine_);
    grpc_claim.reset();
    LEDE_ASSIGN_OR_RETURN(grpc_, GrpcServer::Start(options.grpc_address, methods, calls_));
    http_->Open(methods, calls_);
    ready_ = true;
    LogInfo(absl::StrCat("serving gRPC on ", grpc_address(), " and HTTP on ", http_address()));
    return absl::OkStatus();
  }

  Engine& engine() override { return *engine_; }
  const std::string& grpc_address() const override { return grpc_->address(); }
  const std::string& http_address() const override { return http_->address(); }

  void Reload(const absl::StatusOr<v1::Config>& config) override {
    const absl::Status status = config.ok() ? engine_->Reconfigure(*config) : config.status();
    last_reload_applied_ = status.ok();
    if (status.ok()) {
      ++reloads_applied_;
      LogInfo("config reloaded");
    } else if (config.ok() && absl::IsUnavailable(status)) {
      ++reloads_rejected_;
      LogError(absl::StrCat("config not confirmed, and it may yet take effect; reload again: ",
                            status.message()));
    } else {
      ++reloads_rejected_;
      LogError(absl::StrCat("config rejected, and the old one stays: ", status.message()));
    }
  }

 private:
  HttpOptions Pages(const DaemonOptions& daemon) {
    HttpOptions options = {.address = daemon.http_address};
    AddWebPages(daemon.serves_sample_site, options);
    options.pages["/healthz"] = [] { return TextReply(200, "ok\n"); };
    options.pages["/readyz"] = [this] {
      return ready_ ? TextReply(200, "ready\n") : TextReply(503, "starting or stopping\n");
    };
    options.pages["/metrics"] = [this] {
      return HttpReply{200, MetricsPage(Samples(), calls_), kMetricsContentType};
    };
    return options;
  }

  EngineMetrics Samples() const {
    using enum MetricSample::Kind;
    EngineMetrics samples = ready_ ? engine_->Metrics() : EngineMetrics();
    const auto add_reloads = [&](const char* outcome, uint64_t count) {
      samples.push_back({"lede_config_reloads_total", "Attempts to reload the config.", kCounter,
                         "outcome", outcome, static_cast<double>(count)});
    };
    add_reloads("applied", reloads_applied_);
    add_reloads("rejected", reloads_rejected_);
    samples.push_back({.name = "lede_config_last_reload_successful",
                       .help = "0 from a rejected reload until the next that is applied, else 1.",
                       .kind = kGauge,
                       .value = last_reload_applied_ ? 1.0 : 0.0});
    return samples;
  }

  std::atomic<bool> ready_ = false;
  std::atomic<bool> last_reload_applied_ = true;
  std::atomic<uint64_t> reloads_applied_ = 0;
  std::atomic<uint64_t> reloads_rejected_ = 0;
  CallMetrics calls_;
  std::unique_ptr<Store> store_;
  std::unique_ptr<Engine> engine_;
  std::unique_ptr<HttpServer> http_;
  std::unique_ptr<GrpcServer> grpc_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Daemon>> Daemon::Start(const DaemonOptions& options) {
  auto daemon = std::make_unique<RunningDaemon>();
  LEDE_RETURN_IF_ERROR(daemon->Start(options));
  return daemon;
}

}  // namespace lede
