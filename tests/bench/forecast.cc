// Replays the Globo click log, and forecasts each story's clicks in its first day at several ages.
// A story is born at its first click.

#include <cmath>

#include "absl/flags/flag.h"
#include "insight/forecaster.h"
#include "tests/bench/globo_clicks.h"
#include "tests/bench/program.h"

ABSL_FLAG(std::string, clicks, "", "the folder of the log's CSV files");

namespace lede {
namespace {

using insight::Forecaster;

// Before this, many a first click is on an old story.
constexpr Micros kWarmUp = 4 * kDay;
constexpr double kLeastReads = 10;

struct Guess {
  ItemNumber item;
  double so_far;
  insight::Forecast forecast;
};

struct Age {
  Micros age;
  // Stories are numbered as they are born.
  ItemNumber next = 0;
  std::vector<Guess> guesses;
};

void Print(const Age& age, const std::vector<double>& finals) {
  double covered = 0;
  double error = 0;
  double naive_error = 0;
  double growth_error = 0;
  // The best single multiple for these very stories, in hindsight.
  std::vector<double> growths;
  growths.reserve(age.guesses.size());
  for (const Guess& guess : age.guesses) growths.push_back(finals[guess.item] / guess.so_far);
  std::ranges::sort(growths);
  for (const Guess& guess : age.guesses) {
    const double reads = finals[guess.item];
    covered += guess.forecast.low <= reads && reads <= guess.forecast.high;
    error += std::abs(std::log(guess.forecast.reads / reads));
    naive_error += std::abs(std::log(guess.so_far / reads));
    growth_error += std::abs(std::log(guess.so_far * growths[growths.size() / 2] / reads));
  }
  const auto stories = static_cast<double>(age.guesses.size());
  const std::string name = absl::StrCat(age.age / kMinute, ".");
  PrintFigure(name + "stories", stories);
  PrintFigure(name + "coverage", covered / stories);
  PrintFigure(name + "error", error / stories);
  PrintFigure(name + "naive_error", naive_error / stories);
  PrintFigure(name + "growth_error", growth_error / stories);
}

absl::Status Run() {
  LEDE_ASSIGN_OR_RETURN(const std::vector<Click> clicks, ReadClicks(absl::GetFlag(FLAGS_clicks)));
  ItemTable items;
  Forecaster forecaster;
  std::vector<double> finals;
  Age ages[] = {{30 * kMinute}, {2 * kHour}, {6 * kHour}};
  // The log trails off in a few sessions that last for weeks.
  const Micros last_birth = clicks[clicks.size() * 999 / 1000].time - Forecaster::kHorizon;
  Micros last_tick = 0;
  for (const Click& click : clicks) {
    if (click.item == finals.size()) {
      v1::Item item;
      item.set_id(absl::StrCat(click.item));
      LEDE_RETURN_IF_ERROR(items.Upsert(item, click.time).status());
      finals.push_back(0);
    }
    if (click.time - last_tick >= kMinute) forecaster.Tick(last_tick = click.time, items);
    for (Age& age : ages) {
      for (; age.next < finals.size(); ++age.next) {
        const Item& item = items.AtNumber(age.next);
        const Micros birth = item.birth_time();
        if (click.time - birth < age.age) break;
        if (birth < clicks[0].time + kWarmUp || birth > last_birth) continue;
        if (finals[age.next] < kLeastReads) continue;
        if (const auto forecast = forecaster.Predict(item, birth + age.age))
          age.guesses.push_back({age.next, finals[age.next], *forecast});
      }
    }
    const Item& item = items.AtNumber(click.item);
    forecaster.AddRead(item, /*is_click=*/true, click.time, click.time);
    finals[click.item] += click.time - item.birth_time() < Forecaster::kHorizon;
  }
  for (const Age& age : ages) Print(age, finals);
  return absl::OkStatus();
}

}  // namespace
}  // namespace lede

int main(int argc, char** argv) { return lede::RunProgram(argc, argv, lede::Run); }
