// The flags of the subcommands that simulate a portal, together because CLI11 is slow to compile.

#include <CLI/CLI.hpp>
#include <algorithm>
#include <memory>
#include <thread>

#include "absl/strings/str_join.h"
#include "cli/commands.h"
#include "cli/demo_portal.h"
#include "cli/simulate.h"
#include "cli/terminal.h"

namespace lede {

void AddSimulateCommand(CLI::App& app) {
  auto options = std::make_shared<SimulateOptions>();
  options->seeds.thread_count = std::max(std::thread::hardware_concurrency(), 1U);
  CLI::App* command = app.add_subcommand("simulate", "Compare configs on simulated portals");
  command->footer(R"(Examples:
  lede simulate --world front_page
  lede simulate --world my-portal.txtpb --config default --config my-lede.txtpb --seeds 20
  lede simulate --report results.html

Worlds:
  )" + absl::StrJoin(BuiltInWorlds(), " "));
  command
      ->add_option("--world", options->worlds,
                   "May be repeated; by default, all built-in worlds that are not held out")
      ->type_name("NAME|FILE");
  command
      ->add_option("--config", options->configs, "May be repeated; by default, both of the names")
      ->type_name("default|uniform|FILE");
  command->add_option("--report", options->report_path, "Also write a web page with plots")
      ->type_name("FILE.html");
  command->option_defaults()->always_capture_default();
  command->add_option("--seeds", options->seeds.count, "How many times to run each world")
      ->type_name("N")
      ->check(CLI::Range(1, 10'000));
  command->add_option("--first-seed", options->seeds.first, "Seeds count up from this")
      ->type_name("N")
      ->check(CLI::Range(0, 1'000'000'000));
  command->add_option("--threads", options->seeds.thread_count, "How many seeds to run at once")
      ->type_name("N")
      ->check(CLI::Range(1, 1024));
  command->add_flag("--calibration", options->calibration,
                    "Also print predicted and observed click rates, by decile");
  command->add_flag("--json", options->json, "Print all results as JSON, in place of tables");
  command->callback([options] { ExitOnError(Printable(RunSimulate(*options))); });
}

void AddDemoCommand(CLI::App& app) {
  auto options = std::make_shared<DemoOptions>();
  CLI::App* command = app.add_subcommand(
      "demo", "Serve a sample news site and its console, with simulated readers");
  command->footer(R"(Examples:
  lede demo
  lede demo --listen 127.0.0.1:0 --http 127.0.0.1:0 --seconds 20 --seed 2

It first plays the last two hours in a few seconds, and then goes on live.
The data goes in a temporary directory, which is removed at the end.)");
  command->option_defaults()->always_capture_default();
  command
      ->add_option("--listen", options->daemon.grpc_address, "For gRPC; port 0 takes any free port")
      ->type_name("HOST:PORT");
  command->add_option("--http", options->daemon.http_address, "For the site, the console and JSON")
      ->type_name("HOST:PORT");
  command->add_option("--seconds", options->seconds, "Stop after this long live; with 0, at Ctrl-C")
      ->type_name("N");
  command->add_option("--seed", options->seed, "Chooses the stories and readers")->type_name("N");
  command->callback([options] { ExitOnError(RunDemo(*options)); });
}

}  // namespace lede
