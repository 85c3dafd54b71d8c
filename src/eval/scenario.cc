#include "eval/scenario.h"

#include <filesystem>
#include <map>

#include "base/checks.h"
#include "base/status.h"
#include "eval/check_world.h"
#include "formats/config_file.h"
#include "formats/embedded.h"

namespace lede {
namespace {

// All but 0.03% of clicks come within this many median delays.
constexpr double kWindowInDelays = 30;
constexpr double kDefaultWindowSeconds = 1800;

std::map<std::string, absl::string_view> BuiltInTexts() {
  static constexpr EmbeddedFile kFiles[] = {
#include "eval/worlds.inc"
  };
  std::map<std::string, absl::string_view> texts;
  for (const auto& [path, text] : kFiles) texts[std::filesystem::path(path).stem()] = text;
  return texts;
}

absl::Status ReadWorld(const std::string& name, v1::World& world) {
  const auto texts = BuiltInTexts();
  if (texts.contains(name)) return ParseTextFormat(name, texts.at(name), world);
  if (std::error_code ignored; !std::filesystem::exists(name, ignored)) {
    return Invalid("there is no world or file ", Quote(name), "; the worlds are ", JoinKeys(texts));
  }
  return ReadTextFormatFile(name, world);
}

}  // namespace

std::vector<std::string> BuiltInWorlds() {
  std::vector<std::string> names;
  for (const auto& [name, text] : BuiltInTexts()) names.push_back(name);
  return names;
}

absl::StatusOr<Scenario> LoadScenario(const std::string& name) {
  Scenario scenario{.name = name};
  LEDE_RETURN_IF_ERROR(ReadWorld(name, scenario.world));
  if (const absl::Status status = CheckWorld(scenario.world); !status.ok()) {
    return Invalid(name, ": ", status.message());
  }
  if (scenario.world.stories().upworthy()) {
    LEDE_ASSIGN_OR_RETURN(scenario.upworthy, ReadUpworthy());
  }
  return scenario;
}

v1::Config FitConfig(v1::Config config, const v1::World& world) {
  if (world.readers().supplies_factors()) config.set_factor_count(world.readers().traits());
  if (config.modules().empty()) config.add_modules()->set_name("home");
  v1::ModuleConfig& module = *config.mutable_modules(0);
  if (world.delivery().cache_seconds() > 0) module.set_impressions(v1::ModuleConfig::REPORTED);
  const double window = kWindowInDelays * world.page().click_delay_seconds();
  if (!module.has_click_window() && window > kDefaultWindowSeconds) {
    module.mutable_click_window()->set_seconds(static_cast<int64_t>(window));
  }
  return config;
}

}  // namespace lede
