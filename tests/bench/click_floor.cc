// Holds a floor on clicks in one simulated portal, against a linear programme on its true rates.

#include "absl/flags/flag.h"
#include "tests/bench/program.h"
#include "tests/support/readership.h"

ABSL_FLAG(int, seed, 0, "Chooses the portal");
ABSL_FLAG(int, visits, 1'000'000, "Over the stories' life, of which the later half is measured");

namespace lede {
namespace {

absl::Status Measure() {
  const int seed = absl::GetFlag(FLAGS_seed);
  if (const auto shaping =
          testing::Readership(seed, 1 + seed % 3).Shape(absl::GetFlag(FLAGS_visits))) {
    PrintFigure("clicks_kept", shaping->clicks_kept);
    PrintFigure("gain", shaping->gain);
    PrintFigure("possible_gain", shaping->possible_gain);
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace lede

int main(int argc, char** argv) { return lede::RunProgram(argc, argv, lede::Measure); }
