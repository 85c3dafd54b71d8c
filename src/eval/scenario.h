#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "eval/upworthy.h"
#include "lede/v1/config.pb.h"
#include "lede/v1/world.pb.h"

namespace lede {

// A world's description, checked, with the data that it draws on.
struct Scenario {
  std::string name;
  v1::World world;
  std::vector<HeadlineTest> upworthy;
};

// The names of the worlds in config/worlds, which are built into the program.
std::vector<std::string> BuiltInWorlds();

// Takes a built-in world's name, or else a file's path. Fails with FAILED_PRECONDITION only if the
// world needs public data that is absent.
absl::StatusOr<Scenario> LoadScenario(const std::string& name);

// Returns the config with what a portal's operator would have to say about this world: the width
// of factors, and for the first module, which is the one played, how clicks are reported.
v1::Config FitConfig(v1::Config config, const v1::World& world);

}  // namespace lede
