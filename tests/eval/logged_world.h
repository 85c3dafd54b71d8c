#pragma once

#include <memory>
#include <stdexcept>

#include "base/status.h"
#include "eval/joined_log.h"
#include "eval/run.h"
#include "eval/surveyed_log.h"
#include "formats/config_file.h"

namespace lede {

// A config whose one module has these settings.
inline v1::Config HomeConfig(const std::string& module, const std::string& rest = "") {
  v1::Config config;
  const std::string text = "modules { name: 'home' " + module + " } " + rest;
  if (!ParseTextFormat("config", text, config).ok()) throw std::invalid_argument(text);
  return config;
}

// An engine that has served a simulated portal, and so has its journal.
class LoggedWorld {
 public:
  LoggedWorld(const Scenario& scenario, uint64_t seed, const v1::Config& config)
      : engine_(Engine::Open(FitConfig(config, scenario.world), *store_,
                             {.client_clock = true, .seed = seed})
                    .value()) {
    EnginePlayer player(*engine_);
    run_ = PlayWorld(scenario, seed, "home", player).value();
  }

  Engine& engine() { return *engine_; }
  const Run& run() const { return run_; }

  absl::Status ForEach(const JoinedLog::Visitor& visit, size_t sort_bytes = size_t{1} << 24) {
    const auto source = [&](const auto& request) {
      return engine_->Call(&Engine::ReadLog, request);
    };
    LEDE_ASSIGN_OR_RETURN(const JoinedLog log, JoinedLog::Read(source, {}, sort_bytes));
    return log.ForEach(visit);
  }

  absl::Status Survey(SurveyedLog& log) {
    return ForEach([&](v1::LoggedDecision decision) { return log.Add(decision); });
  }

 private:
  std::unique_ptr<Store> store_ = NewMemoryStore();
  std::unique_ptr<Engine> engine_;
  Run run_;
};

// The clicks per impression that the config can expect when it serves the portal itself.
inline double LiveRate(const Scenario& scenario, uint64_t seed, const v1::Config& config) {
  const Tally total = PlayWorld(scenario, seed, config).value().total;
  return total.expected_clicks / total.slots;
}

}  // namespace lede
