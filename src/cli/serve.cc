#include <sys/resource.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdint>
#include <memory>
#include <string>

#include "absl/strings/numbers.h"
#include "base/log.h"
#include "base/status.h"
#include "cli/commands.h"
#include "formats/config_file.h"
#include "server/daemon.h"
#include "server/logging.h"
#include "server/signals.h"

namespace lede {
namespace {

constexpr char kFooter[] = R"(Examples:
  lede serve
  lede serve --config config/lede.txtpb --data /var/lib/lede --log-format json
  lede serve --listen '[::1]:7100' --http localhost:0
  lede serve --clock client --seed 1 --data /tmp/replay

SIGHUP reloads the config file. SIGTERM and SIGINT shut down cleanly.
There is no authentication: listen only on loopback or a trusted network.)";

struct ServeFlags {
  DaemonOptions daemon;
  std::string config_path;
  std::string clock = "wall";
  std::string log_format = "plain";
};

// CLI11 would take -1, and numbers too large, as other numbers.
absl::Status ParseSeed(const std::string& text, EngineOptions& engine) {
  if (absl::SimpleAtoi(text, &engine.seed.emplace())) return absl::OkStatus();
  return Invalid("--seed: give a whole number from 0 to ", UINT64_MAX);
}

// Each connection is a file, and the usual soft limit of 1,024 would let them starve the store.
void RaiseOpenFileLimit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

absl::Status Serve(ServeFlags flags) {
  HoldSignals();
  RaiseOpenFileLimit();
  flags.daemon.engine.client_clock = flags.clock == "client";
  if (!flags.config_path.empty()) {
    LEDE_ASSIGN_OR_RETURN(flags.daemon.config, ReadConfigFile(flags.config_path));
  }
  LEDE_ASSIGN_OR_RETURN(const std::unique_ptr<Daemon> daemon, Daemon::Start(flags.daemon));
  for (int signal = 0; signal != SIGTERM && signal != SIGINT; signal = AwaitSignal()) {
    if (signal != SIGHUP) continue;
    daemon->Reload(flags.config_path.empty() ? Invalid("lede was started without --config")
                                             : ReadConfigFile(flags.config_path));
  }
  return absl::OkStatus();
}

}  // namespace

void AddServeCommand(CLI::App& app) {
  auto flags = std::make_shared<ServeFlags>();
  CLI::App* command = app.add_subcommand("serve", "Run the daemon")->footer(kFooter);
  const auto add = [&](const char* name, const char* type, std::string& value, const char* help) {
    return command->add_option(name, value, help)->type_name(type)->capture_default_str();
  };
  add("--config", "FILE", flags->config_path,
      "Protobuf text format; without it there is one module, \"home\"");
  add("--data", "DIR", flags->daemon.data_directory, "Where the journal and checkpoints are kept");
  add("--listen", "HOST:PORT", flags->daemon.grpc_address, "For gRPC; port 0 takes any free port");
  add("--http", "HOST:PORT", flags->daemon.http_address, "For JSON, health and metrics");
  add("--clock", "NAME", flags->clock, "With client, the time comes from requests and events")
      ->check(CLI::IsMember({"wall", "client"}));
  command
      ->add_option_function<std::string>(
          "--seed",
          [flags](const std::string& text) { ExitOnError(ParseSeed(text, flags->daemon.engine)); },
          "Seeds exploration; with --clock client, a run repeats exactly")
      ->type_name("N");
  add("--log-format", "NAME", flags->log_format, "Logs go to standard error")
      ->check(CLI::IsMember({"plain", "json"}));

  command->callback([flags] {
    SetUpLogging(flags->log_format == "json" ? LoggingStyle::kJson : LoggingStyle::kPlain);
    const absl::Status status = Serve(*flags);
    if (status.ok()) return;
    LogError(status.message());
    throw CLI::RuntimeError(1);
  });
}

}  // namespace lede
