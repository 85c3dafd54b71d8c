#include <CLI/CLI.hpp>
#include <memory>

#include "cli/commands.h"
#include "cli/demo_portal.h"

namespace lede {

void AddDemoCommand(CLI::App& app) {
  auto options = std::make_shared<DemoOptions>();
  CLI::App* command = app.add_subcommand("demo", "Serve a sample portal with simulated readers");
  command->footer(R"(Examples:
  lede demo
  lede demo --listen 127.0.0.1:0 --http 127.0.0.1:0 --seconds 20 --seed 2

The data goes in a temporary directory, which is removed at the end.)");
  command->option_defaults()->always_capture_default();
  command
      ->add_option("--listen", options->daemon.grpc_address, "For gRPC; port 0 takes any free port")
      ->type_name("HOST:PORT");
  command->add_option("--http", options->daemon.http_address, "For JSON, health and metrics")
      ->type_name("HOST:PORT");
  command->add_option("--seconds", options->seconds, "Stop after this long; with 0, at Ctrl-C")
      ->type_name("N");
  command->add_option("--seed", options->seed, "Chooses the stories and readers")->type_name("N");
  command->callback([options] { ExitOnError(RunDemo(*options)); });
}

}  // namespace lede
