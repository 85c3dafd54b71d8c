#include "cli/demo_portal.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <iostream>
#include <string>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_format.h"
#include "base/status.h"
#include "cli/demo_traffic.h"
#include "server/logging.h"
#include "server/signals.h"

namespace lede {
namespace {

// The daemon's clock starts this far behind and catches up, so that the console has a past to show.
constexpr Micros kHistory = 2 * kHour;
constexpr Micros kHistoryStep = 15 * kSecond;
constexpr int kVisitsPerSecond = 5;
// The minutes that end a line of the table, until each live minute does.
constexpr std::array kHistoryLines = {1, 2, 5, 10, 20, 40, 80, 120};
constexpr int kLinesPerReminder = 20;

std::string SiteUrl(const Daemon& daemon) {
  return absl::StrCat("http://", daemon.http_address(), "/site/");
}

void PrintThingsToTry(const Daemon& daemon) {
  constexpr char kRequest[] = R"('{"module": "home", "count": 3, "user_id": "reader-7"}')";
  std::cout << "\n  The sample site:  " << SiteUrl(daemon)  //
            << "\n  Its console:      http://" << daemon.http_address() << "/console/\n"
            << "\nOr try these in another terminal. Ctrl-C stops the demo.\n\n"
            << "  curl -s -H 'Content-Type: application/json' -d " << kRequest << " http://"
            << daemon.http_address() << "/v1/recommend\n"
            << "  grpcurl -plaintext -d " << kRequest << ' ' << daemon.grpc_address()
            << " lede.v1.Recommender/Recommend\n"
            << std::endl;
}

void PrintHeading() { std::cout << "            clicks per slot\n    time     lede  uniform\n"; }

// Prints the tallies, and starts them again.
void PrintLine(int64_t minute, DemoTraffic::Tallies& tallies) {
  const double rate = tallies.featured.ClickRate();
  std::cout << absl::StrFormat("%4d min %7.1f%% %7.1f%%  %s", minute, 100 * rate,
                               100 * tallies.random.ClickRate(),
                               std::string(static_cast<size_t>(250 * rate), '#'))
            << std::endl;
  tallies = {};
}

// Waits, and returns false on a signal or once nobody reads the output, as in `lede demo | head`.
bool GoesOnAfter(absl::Duration wait) {
  return AwaitSignal(std::max(wait, absl::ZeroDuration())) == 0 && std::cout;
}

absl::Status Play(const DemoOptions& options, std::atomic<Micros>& lag, Daemon& daemon) {
  const auto now = [&] { return absl::ToUnixMicros(options.daemon.engine.wall_clock()); };
  for (const v1::PutRuleRequest& rule : DemoRules()) {
    LEDE_RETURN_IF_ERROR(daemon.engine().Call(&Engine::PutRule, rule).status());
  }
  EnginePlayer player(daemon.engine());
  DemoTraffic traffic(options.seed, now(), SiteUrl(daemon), player);
  DemoTraffic::Tallies tallies;
  std::cout << "\nA sample portal, with " << kVisitsPerSecond << " simulated visits a second.\n"
            << "Module \"home\" starts out knowing nothing, and learns from clicks. Module "
               "\"baseline\" picks at random.\nIts first two hours, at speed:\n\n";
  PrintHeading();
  for (const int minute : kHistoryLines) {
    for (; lag > kHistory - minute * kMinute; lag -= kHistoryStep) {
      LEDE_RETURN_IF_ERROR(traffic.Step(now(), kVisitsPerSecond * kHistoryStep / kSecond, tallies));
      if (!GoesOnAfter(absl::ZeroDuration())) return absl::OkStatus();
    }
    PrintLine(minute, tallies);
  }

  std::cout << "\nThe portal is now live.\n";
  PrintThingsToTry(daemon);
  PrintHeading();
  for (int64_t second = 1; options.seconds == 0 || second <= options.seconds; ++second) {
    const absl::Time step_end = absl::Now() + absl::Seconds(1);
    LEDE_RETURN_IF_ERROR(traffic.Step(now(), kVisitsPerSecond, tallies));
    if (!GoesOnAfter(step_end - absl::Now())) break;
    if (second % 60 != 0) continue;
    PrintLine(kHistoryLines.back() + second / 60, tallies);
    if (second / 60 % kLinesPerReminder != 0) continue;
    PrintThingsToTry(daemon);
    PrintHeading();
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status RunDemo(DemoOptions options) {
  HoldSignals();
  SetUpLogging(LoggingStyle::kPlain);
  std::string directory = std::filesystem::temp_directory_path() / "lede-demo-XXXXXX";
  if (mkdtemp(directory.data()) == nullptr) {
    return absl::UnavailableError(
        absl::StrCat("cannot create ", directory, ": ", std::strerror(errno), "; set TMPDIR"));
  }
  const absl::Cleanup remove_directory = [&directory] {
    std::error_code ignored;
    std::filesystem::remove_all(directory, ignored);
  };
  std::atomic<Micros> lag = kHistory;
  options.daemon.engine.wall_clock = [&lag] {
    return absl::Now() - absl::Microseconds(lag.load());
  };
  options.daemon.engine.seed = options.seed;
  options.daemon.config = DemoConfig();
  options.daemon.data_directory = directory;
  options.daemon.serves_sample_site = true;
  LEDE_ASSIGN_OR_RETURN(const std::unique_ptr<Daemon> daemon, Daemon::Start(options.daemon));
  return Play(options, lag, *daemon);
}

}  // namespace lede
