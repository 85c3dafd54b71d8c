#pragma once

#include <string>

#include "absl/status/status.h"
#include "base/event_types.h"
#include "journal/journal.h"
#include "lede/policy.h"
#include "lede/v1/config.pb.h"
#include "model/click_model.h"
#include "retrieve/library.h"
#include "retrieve/roster.h"

// What a config means, defaults included.
namespace lede {

struct ModuleSettings {
  explicit ModuleSettings(const v1::ModuleConfig& module);

  // How long after a decision an event of that type counts, and the most that one teaches.
  Micros WindowOf(absl::string_view type) const;
  double CapOf(absl::string_view type) const;

  // With the defaults of its kind.
  v1::ModuleConfig config;
  RosterRules roster;
  ModelSettings model;
  Micros click_window;
  bool uses_factors;
  bool uses_named_features;
  bool uses_history;
  // Readers remember what it showed them.
  bool notes_showings;
  // False where exclude_read goes by comments.
  bool excludes_reads;
  bool needs_context;
  // Of its signals and limits; 0 if it has none.
  Needs needs;
  // Empty if it uses no trained model.
  std::string trained_name;
};

inline constexpr absl::string_view kDefaultModelName = "default";

// What serves a module: the config of each arm while it runs an experiment, or else one. None has
// an experiment.
std::vector<v1::ModuleConfig> ServedConfigs(const v1::ModuleConfig& module);
// Of all its types of event.
Micros LongestWindow(const v1::ModuleConfig& module);

// What an event other than an impression or a click adds to a total: its value, or 1 if it has none
// and is not a dwell or revenue.
double AmountOf(const stored::Event& event);

// Returns the config with the default module and breakdowns if it has none, or an error that names
// the field.
absl::StatusOr<v1::Config> CompleteConfig(v1::Config config, const PolicyFactories& policies);

Retention RetentionOf(const v1::Config& config);
double ProbabilitiesPerSecond(const v1::Config& config);

absl::Status CheckEventType(const v1::Config& config, absl::string_view type);

// The error for a module that the config lacks.
absl::Status NoSuchModule(const v1::Config& config, absl::string_view name);

}  // namespace lede
