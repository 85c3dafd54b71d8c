#include "learn/settings.h"

#include <algorithm>
#include <set>

#include "base/checks.h"
#include "base/status.h"
#include "insight/insights.h"
#include "learn/module_kinds.h"
#include "learn/split.h"
#include "learn/verdicts.h"
#include "policy/create.h"
#include "rank/check_rule.h"
#include "retrieve/source.h"

namespace lede {
namespace {

using google::protobuf::Duration;

constexpr size_t kMaxSegmentLevels = 8;
constexpr int kMaxArms = 16;
constexpr int kMaxEmbeddingWidth = 4096;
constexpr int64_t kMinJournalBytes = int64_t{1} << 20;
constexpr int64_t kDefaultJournalBytes = int64_t{16} << 30;

Micros ValueOr(bool is_set, const Duration& duration, Micros fallback) {
  return is_set ? ToMicros(duration) : fallback;
}

absl::Status CheckDuration(absl::string_view field, bool is_set, const Duration& duration) {
  constexpr int64_t kCentury = int64_t{36525} * 24 * 3600;
  if (!is_set || (duration.seconds() >= 0 && duration.seconds() <= kCentury &&
                  duration.nanos() >= 0 && ToMicros(duration) > 0)) {
    return absl::OkStatus();
  }
  return Invalid(field, " must be above zero and at most a century, such as { seconds: 3600 }");
}

absl::Status CheckWidth(absl::string_view field, int width, int most = kMaxNames) {
  if (width >= 0 && width <= most) return absl::OkStatus();
  return Invalid(field, " is ", width, ": give a number from 0 to ", most);
}

absl::Status CheckOutcomeType(absl::string_view field, const std::string& type,
                              const v1::Config& config) {
  if (type != kImpression && type != kClick && type != kRead && CheckEventType(config, type).ok())
    return absl::OkStatus();
  return Invalid(field, " has ", Quote(type),
                 ": use a type of event that follows a click, such as ",
                 "dwell, share, comment, revenue or a name in event_types");
}

absl::Status CheckOutcomes(const v1::ModuleConfig& module, const v1::Config& config) {
  for (const v1::OutcomeConfig& outcome : module.outcomes()) {
    LEDE_RETURN_IF_ERROR(CheckOutcomeType("outcomes", outcome.event(), config));
    LEDE_RETURN_IF_ERROR(
        CheckDuration("an outcome's window", outcome.has_window(), outcome.window()));
  }
  for (const auto& [type, weight] : module.objective().weights()) {
    if (type != kClick) LEDE_RETURN_IF_ERROR(CheckOutcomeType("objective.weights", type, config));
  }
  return CheckSteering(module);
}

absl::Status CheckPlainModule(const v1::ModuleConfig& module, const v1::Config& config,
                              const PolicyFactories& policies) {
  const v1::ModelConfig& model = module.model();
  LEDE_RETURN_IF_ERROR(CheckId("name", module.name()));
  LEDE_RETURN_IF_ERROR(CheckIds("pools", module.pools(), kMaxNames));
  LEDE_RETURN_IF_ERROR(CheckDuration("max_age", module.has_max_age(), module.max_age()));
  LEDE_RETURN_IF_ERROR(
      CheckDuration("click_window", module.has_click_window(), module.click_window()));
  LEDE_RETURN_IF_ERROR(CheckDuration("model.half_life", model.has_half_life(), model.half_life()));
  LEDE_RETURN_IF_ERROR(CheckWidth("model.max_features", model.max_features()));
  LEDE_RETURN_IF_ERROR(CheckIds("model.segments", model.segments(), kMaxSegmentLevels));
  if (std::ssize(std::set(model.segments().begin(), model.segments().end())) <
      model.segments_size()) {
    return Invalid("model.segments has a name twice: give each level once");
  }
  if (!v1::ModuleConfig::Impressions_IsValid(module.impressions()) ||
      !v1::ModelConfig::Kind_IsValid(model.kind())) {
    return Invalid("impressions or model.kind is an unknown number: give the value by name");
  }
  const std::string& target = module.target_event();
  if (!target.empty() && (target == kImpression || !CheckEventType(config, target).ok())) {
    return Invalid("target_event is ", Quote(target),
                   ": use a built-in type other than impression, or a name in event_types");
  }
  LEDE_RETURN_IF_ERROR(CheckOptionalId("model.trained", model.trained()));
  if (model.kind() == v1::ModelConfig::FACTOR && config.factor_count() == 0 &&
      model.trained().empty()) {
    return Invalid("model.kind is FACTOR: set factor_count at the top level, or model.trained");
  }
  LEDE_RETURN_IF_ERROR(CheckSignals(module, config));
  LEDE_RETURN_IF_ERROR(CheckOutcomes(module, config));
  return CreatePolicy(module.policy(), policies).status();
}

v1::ModuleConfig WithArm(v1::ModuleConfig module, const v1::ArmConfig& arm) {
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  module.GetReflection()->ListFields(arm.config(), &fields);
  for (const auto* field : fields) module.GetReflection()->ClearField(&module, field);
  module.MergeFrom(arm.config());
  module.clear_experiment();
  return module;
}

absl::Status CheckExperiment(const v1::ExperimentConfig& experiment, const v1::Config& config) {
  LEDE_RETURN_IF_ERROR(CheckId("name", experiment.name()));
  LEDE_RETURN_IF_ERROR(CheckOptionalId("salt", experiment.salt()));
  if (experiment.arms_size() < 2 || experiment.arms_size() > kMaxArms)
    return Invalid("it has ", experiment.arms_size(), " arms: give 2 to ", kMaxArms);
  std::set<std::string> names;
  for (const v1::ArmConfig& arm : experiment.arms()) {
    LEDE_RETURN_IF_ERROR(CheckId("an arm's name", arm.name()));
    if (!names.insert(arm.name()).second)
      return Invalid("two arms are named ", Quote(arm.name()), ": give each its own name");
    if (arm.has_weight() && !(arm.weight() >= 1e-6 && arm.weight() <= 1e6))
      return Invalid("arm ", Quote(arm.name()), ": give a weight from 0.000001 to 1000000");
    if (!arm.config().name().empty() || arm.config().has_experiment())
      return Invalid("arm ", Quote(arm.name()), ": take name and experiment out of its config");
  }
  if (experiment.planned_visits() < 0) return Invalid("planned_visits is below 0");
  const std::string& goal = experiment.goal();
  if (!goal.empty() && goal != kCtrMetric && goal != kClicksMetric && goal != kReturnsMetric &&
      (goal == kImpression || goal == kClick || !CheckEventType(config, goal).ok())) {
    return Invalid("goal is ", Quote(goal), ": use ", kCtrMetric, ", ", kClicksMetric, ", ",
                   kReturnsMetric, " or a type of event that follows a click, such as dwell");
  }
  if (experiment.promote().empty()) return absl::OkStatus();
  return FindArm(experiment, experiment.promote()).status();
}

absl::Status CheckModule(const v1::ModuleConfig& module, const v1::Config& config,
                         const PolicyFactories& policies) {
  LEDE_RETURN_IF_ERROR(CheckPlainModule(module, config, policies));
  if (!module.has_experiment()) return absl::OkStatus();
  if (const absl::Status status = CheckExperiment(module.experiment(), config); !status.ok())
    return Invalid("experiment: ", status.message());
  for (const v1::ArmConfig& arm : module.experiment().arms()) {
    const absl::Status status = CheckPlainModule(WithArm(module, arm), config, policies);
    if (!status.ok()) return Invalid("arm ", Quote(arm.name()), ": ", status.message());
  }
  return absl::OkStatus();
}

Needs NeedsOf(const v1::ModuleConfig& module) {
  constexpr Needs kOfContent[] = {kNeedsWords, kNeedsTags, kNeedsEmbeddings};
  // Near-copies are told by their words.
  constexpr Needs kOfLimit[] = {0, kNeedsFeeds, kNeedsTopics, kNeedsProducers, kNeedsWords};
  Needs needs = 0;
  for (const int signal : module.signals()) {
    const Source& source = SourceOf(static_cast<v1::Signal>(signal));
    needs |= kNeedsItems | source.needs | (source.uses_content ? kOfContent[module.content()] : 0);
  }
  for (const int limit : module.limit_to()) needs |= kOfLimit[limit];
  return needs | (module.list().suppress_near_copies() ? kNeedsWords : Needs{0});
}

Micros LongestWindow(const v1::Config& config) {
  Micros longest = 0;
  for (const auto& module : config.modules())
    longest = std::max(longest, lede::LongestWindow(module));
  return longest;
}

}  // namespace

ModuleSettings::ModuleSettings(const v1::ModuleConfig& module) : config(WithDefaults(module)) {
  roster.pools.assign(config.pools().begin(), config.pools().end());
  roster.max_age = ValueOr(config.has_max_age(), config.max_age(), roster.max_age);
  click_window = ToMicros(config.click_window());
  const v1::ModelConfig& given = config.model();
  model.half_life = ValueOr(given.has_half_life(), given.half_life(), model.half_life);
  if (given.max_features() > 0) model.max_features = given.max_features();
  uses_factors = given.kind() == v1::ModelConfig::AUTO || given.kind() == v1::ModelConfig::FACTOR;
  uses_named_features =
      given.kind() == v1::ModelConfig::AUTO || given.kind() == v1::ModelConfig::GLM;
  uses_history = given.kind() != v1::ModelConfig::MOST_POPULAR;
  notes_showings = uses_history || config.list().variety() > 0;
  excludes_reads = config.exclude_read() && config.target_event() != kComment;
  needs_context = std::ranges::count(config.limit_to(), v1::ModuleConfig::CONTEXT) > 0;
  needs = NeedsOf(config);
  model.shares_weights = !given.disjoint();
  trained_name = given.has_trained() ? given.trained() : std::string(kDefaultModelName);
}

Micros ModuleSettings::WindowOf(absl::string_view type) const {
  for (const v1::OutcomeConfig& outcome : config.outcomes()) {
    if (outcome.event() == type && outcome.has_window()) return ToMicros(outcome.window());
  }
  return click_window;
}

double ModuleSettings::CapOf(absl::string_view type) const {
  // Keeps squares within a float.
  constexpr double kNoCap = 1e12;
  for (const v1::OutcomeConfig& outcome : config.outcomes()) {
    if (outcome.event() == type && outcome.cap() > 0) return std::min(outcome.cap(), kNoCap);
  }
  return type == kDwell ? 600 : kNoCap;
}

std::vector<v1::ModuleConfig> ServedConfigs(const v1::ModuleConfig& module) {
  if (!module.has_experiment()) return {module};
  std::vector<v1::ModuleConfig> configs;
  const std::string& promoted = module.experiment().promote();
  for (const v1::ArmConfig& arm : module.experiment().arms()) {
    if (promoted.empty() || arm.name() == promoted) configs.push_back(WithArm(module, arm));
  }
  return configs;
}

Micros LongestWindow(const v1::ModuleConfig& module) {
  Micros longest = 0;
  for (const v1::ModuleConfig& served : ServedConfigs(module)) {
    longest = std::max(longest, ModuleSettings(served).click_window);
    for (const v1::OutcomeConfig& outcome : served.outcomes())
      longest = std::max(longest, ToMicros(outcome.window()));
  }
  return longest;
}

double AmountOf(const stored::Event& event) {
  return event.type() == kDwell || event.type() == kRevenue || event.value() != 0 ? event.value()
                                                                                  : 1;
}

absl::StatusOr<v1::Config> CompleteConfig(v1::Config config, const PolicyFactories& policies) {
  if (config.modules().empty()) config.add_modules()->set_name("home");
  LEDE_RETURN_IF_ERROR(CheckWidth("factor_count", config.factor_count()));
  LEDE_RETURN_IF_ERROR(CheckWidth("embedding_width", config.embedding_width(), kMaxEmbeddingWidth));
  LEDE_RETURN_IF_ERROR(CheckIds("event_types", config.event_types(), kMaxNames));
  LEDE_RETURN_IF_ERROR(CheckIds("breakdowns", config.breakdowns(), kMaxSegmentLevels));
  const std::vector<std::string> breakdowns = BreakdownsOf(config);
  config.mutable_breakdowns()->Assign(breakdowns.begin(), breakdowns.end());
  LEDE_RETURN_IF_ERROR(CheckCount("modules", config.modules_size(), kMaxNames));
  std::set<std::string> names;
  for (const v1::ModuleConfig& module : config.modules()) {
    absl::Status status = CheckModule(module, config, policies);
    if (!names.insert(module.name()).second) status.Update(Invalid("name is taken: pick another"));
    if (!status.ok()) return Invalid("module ", Quote(module.name()), ": ", status.message());
  }
  const v1::JournalConfig& journal = config.journal();
  LEDE_RETURN_IF_ERROR(
      CheckDuration("journal.retention", journal.has_retention(), journal.retention()));
  if (RetentionOf(config).max_bytes < kMinJournalBytes) {
    return Invalid("journal.max_bytes is ", journal.max_bytes(), ": give at least ",
                   kMinJournalBytes);
  }
  if (const double rate = ProbabilitiesPerSecond(config);
      !(rate == 0 || (rate >= 0.01 && rate <= 1e6))) {
    return Invalid("journal.probabilities_per_second is ", rate,
                   ": give 0, or a number from 0.01 to 1000000");
  }
  return config;
}

double ProbabilitiesPerSecond(const v1::Config& config) {
  const v1::JournalConfig& journal = config.journal();
  return journal.has_probabilities_per_second() ? journal.probabilities_per_second() : 100;
}

Retention RetentionOf(const v1::Config& config) {
  const v1::JournalConfig& journal = config.journal();
  return {ValueOr(journal.has_retention(), journal.retention(),
                  std::max(7 * kDay, LongestWindow(config))),
          journal.max_bytes() != 0 ? journal.max_bytes() : kDefaultJournalBytes};
}

absl::Status CheckEventType(const v1::Config& config, absl::string_view type) {
  if (IsBuiltInEventType(type) || std::ranges::count(config.event_types(), type) > 0)
    return absl::OkStatus();
  return Invalid("type is ", Quote(type), ": use one of ", absl::StrJoin(kBuiltInEventTypes, ", "),
                 ", or a name in the config's event_types");
}

absl::Status NoSuchModule(const v1::Config& config, absl::string_view name) {
  const auto append_name = [](std::string* out, const auto& module) { *out += module.name(); };
  return {name.empty() ? absl::StatusCode::kInvalidArgument : absl::StatusCode::kNotFound,
          absl::StrCat("module ", Quote(name), " is not in the config: use one of ",
                       Truncate(absl::StrJoin(config.modules(), ", ", append_name), 1000))};
}

}  // namespace lede
