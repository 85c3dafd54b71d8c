#include "cli/demo_portal.h"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <iostream>
#include <string>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_format.h"
#include "base/status.h"
#include "eval/simulation.h"
#include "formats/config_file.h"
#include "server/logging.h"
#include "server/signals.h"

namespace lede {
namespace {

constexpr char kLearner[] = "home";
constexpr char kBaseline[] = "baseline";
constexpr int kStepsPerSecond = 10;
// Slow enough to watch the learning happen.
constexpr int kVisitsPerStep = 40;
constexpr int kSecondsPerLine = 2;
constexpr int kLinesPerReminder = 20;

// Stories turn over in minutes, since the demo runs in real time.
constexpr char kWorld[] = R"pb(
  stories { live: 60 life_hours: 0.17 topics: 6 base_ctr: 0.03 quality_spread: 0.6 }
  readers { known: 2000 anonymous_share: 0.5 taste_spread: 0.8 traits: 6 supplies_factors: true }
  page { slots: 5 drop_off: 0.15 }
)pb";

v1::Config DemoConfig(const v1::World& world) {
  v1::Config config;
  config.add_modules()->set_name(kLearner);
  v1::ModuleConfig& baseline = *config.add_modules();
  baseline.set_name(kBaseline);
  baseline.mutable_policy()->set_name("uniform");
  return FitConfig(config, world);
}

void PrintCallsToTry(const Daemon& daemon) {
  constexpr char kRequest[] = R"('{"module": "home", "count": 3, "user_id": "reader-7"}')";
  std::cout << "\nTry these in another terminal. Ctrl-C stops the demo.\n\n"
            << "  curl -s -H 'Content-Type: application/json' -d " << kRequest << " http://"
            << daemon.http_address() << "/v1/recommend\n"
            << "  grpcurl -plaintext -d " << kRequest << ' ' << daemon.grpc_address()
            << " lede.v1.Recommender/Recommend\n\n"
            << "          clicks per slot\n"
            << "  time     lede  uniform" << std::endl;
}

void PrintLine(const std::string& label, const Tally& learner, const Tally& baseline) {
  const std::string bar(static_cast<size_t>(250 * learner.ClickRate()), '#');
  std::cout << absl::StrFormat("%6s %7.1f%% %7.1f%%  %s", label, 100 * learner.ClickRate(),
                               100 * baseline.ClickRate(), bar)
            << std::endl;
}

absl::Status Play(const DemoOptions& options, const Scenario& scenario, Daemon& daemon) {
  // Under one seed, both modules meet the same stories and readers.
  EnginePlayer player(daemon.engine());
  const Micros start = absl::ToUnixMicros(absl::Now());
  Simulation learning(scenario, options.seed, start, kLearner, player);
  Simulation guessing(scenario, options.seed, start, kBaseline, player);
  LEDE_RETURN_IF_ERROR(learning.Step(start, 0).status());
  std::cout << absl::StrFormat(
      "\nA sample portal: %d live stories, and %d simulated visits a second, %.0f%% anonymous.\n"
      "Module \"%s\" starts out knowing nothing, and learns from clicks. Module \"%s\" picks at "
      "random.\n",
      scenario.world.stories().live(), kStepsPerSecond * kVisitsPerStep,
      100 * scenario.world.readers().anonymous_share(), kLearner, kBaseline);
  PrintCallsToTry(daemon);

  constexpr int64_t kStepsPerLine = int64_t{kStepsPerSecond} * kSecondsPerLine;
  const int64_t last_step = int64_t{kStepsPerSecond} * options.seconds;
  Tally learner;
  Tally baseline;
  // Once nobody reads the output, as after `lede demo | head`, there is no reason to go on.
  for (int64_t step = 1; std::cout; ++step) {
    const absl::Time step_end = absl::Now() + absl::Seconds(1) / kStepsPerSecond;
    const Micros now = absl::ToUnixMicros(absl::Now());
    LEDE_ASSIGN_OR_RETURN(const Tally learned, learning.Step(now, kVisitsPerStep));
    LEDE_ASSIGN_OR_RETURN(const Tally guessed, guessing.Step(now, kVisitsPerStep));
    learner += learned;
    baseline += guessed;
    if (AwaitSignal(std::max(step_end - absl::Now(), absl::ZeroDuration())) != 0) break;
    if (step % kStepsPerLine == 0 || step == last_step) {
      PrintLine(absl::StrCat(step / kStepsPerSecond, " s"), learner, baseline);
      learner = baseline = {};
    }
    if (step == last_step) break;
    if (step % (kStepsPerLine * kLinesPerReminder) == 0) PrintCallsToTry(daemon);
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status RunDemo(DemoOptions options) {
  HoldSignals();
  SetUpLogging(LogFormat::kPlain);
  std::string directory = std::filesystem::temp_directory_path() / "lede-demo-XXXXXX";
  if (mkdtemp(directory.data()) == nullptr) {
    return absl::UnavailableError(
        absl::StrCat("cannot create ", directory, ": ", std::strerror(errno), "; set TMPDIR"));
  }
  const absl::Cleanup remove_directory = [&directory] {
    std::error_code ignored;
    std::filesystem::remove_all(directory, ignored);
  };
  Scenario scenario;
  LEDE_RETURN_IF_ERROR(ParseTextFormat("demo", kWorld, scenario.world));
  options.daemon.config = DemoConfig(scenario.world);
  options.daemon.data_directory = directory;
  options.daemon.engine.seed = options.seed;
  LEDE_ASSIGN_OR_RETURN(const std::unique_ptr<Daemon> daemon, Daemon::Start(options.daemon));
  return Play(options, scenario, *daemon);
}

}  // namespace lede
