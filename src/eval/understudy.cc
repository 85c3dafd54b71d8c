#include "eval/understudy.h"

#include <algorithm>

#include "base/checks.h"
#include "base/status.h"
#include "eval/player.h"
#include "formats/json_text.h"

namespace lede {
namespace {

constexpr int kMostPerCall = 2000;

// An understudy is never restarted and hears nothing twice, so its journal would only fill memory.
class NoStore final : public Store {
 public:
  absl::Status Write(const Batch& /*batch*/, bool /*sync*/) override { return absl::OkStatus(); }
  absl::StatusOr<bool> Get(Table /*table*/, absl::string_view /*key*/,
                           std::string& /*value*/) override {
    return false;
  }
  absl::Status Scan(Table /*table*/, absl::string_view /*first*/,
                    const Visitor& /*visit*/) override {
    return absl::OkStatus();
  }
  absl::Status DiscardBefore(Table /*table*/, absl::string_view /*end*/) override {
    return absl::OkStatus();
  }
};

absl::Status FitToLog(const SurveyedLog::Facts& log, v1::Config& config) {
  if (config.modules().empty()) config.add_modules()->set_name("home");
  auto found = std::ranges::find(config.modules(), log.module, &v1::ModuleConfig::name);
  if (config.modules_size() == 1) found = config.modules().begin();
  if (found == config.modules().end()) {
    return Invalid("it has several modules, and none is the log's, ", Quote(log.module),
                   "; leave only the one to evaluate");
  }
  v1::ModuleConfig module = *found;
  if (module.has_experiment()) {
    return Invalid("module ", Quote(module.name()), " has an experiment; give each arm's config ",
                   "as a --target of its own");
  }
  // The log's candidates are already within the limits, which need users' profiles.
  module.clear_limit_to();
  module.add_limit_to(v1::ModuleConfig::UNLIMITED);
  config.clear_modules();
  *config.add_modules() = std::move(module);
  if (log.factor_count > 0) config.set_factor_count(log.factor_count);
  config.mutable_journal()->set_probabilities_per_second(0);
  return absl::OkStatus();
}

template <typename Message>
void SetReader(const v1::LoggedDecision& decision, const std::string& module, Message& message) {
  message.set_module(module);
  *message.mutable_time() = decision.time();
  message.set_user_id(decision.user_id());
  message.set_session_id(decision.session_id());
  *message.mutable_user_factors() = decision.user_factors();
  *message.mutable_attributes() = decision.attributes();
  *message.mutable_features() = decision.features();
}

}  // namespace

Understudy::Understudy(v1::Config config, const SurveyedLog& log)
    : config_(std::move(config)),
      log_(log),
      store_(std::make_unique<NoStore>()),
      is_known_(log.items().size()) {}

absl::StatusOr<std::unique_ptr<Understudy>> Understudy::Open(v1::Config config,
                                                             const SurveyedLog& log,
                                                             uint64_t seed) {
  LEDE_RETURN_IF_ERROR(FitToLog(log.facts(), config));
  std::unique_ptr<Understudy> self(new Understudy(std::move(config), log));
  LEDE_ASSIGN_OR_RETURN(self->engine_, Engine::Open(self->config_, *self->store_,
                                                    {.client_clock = true, .seed = seed}));
  return self;
}

bool Understudy::predicts_clicks() const {
  return module().target_event().empty() ? module().kind() != v1::ModuleConfig::COMMENTS
                                         : module().target_event() == "click";
}

// An item is eligible whenever the log says it was, whatever has become of it since.
void Understudy::Introduce(uint32_t item) {
  if (is_known_[item]) return;
  is_known_[item] = true;
  const SurveyedLog::Item& seen = log_.items()[item];
  v1::Item& written = *new_items_.add_items() = seen.content.value_or(v1::Item());
  written.set_id(seen.id);
  written.clear_update_time();
  written.set_visibility(v1::Item::PUBLIC);
  if (written.embedding_size() != config_.embedding_width()) written.clear_embedding();
  if (written.pools().empty()) *written.mutable_pools() = module().pools();
  const bool is_always_there = log_.facts().without_candidates > 0 && !written.has_publish_time();
  const Micros first_time = is_always_there ? log_.facts().first_time : seen.first_time;
  if (!written.has_publish_time() || ToMicros(written.publish_time()) > first_time) {
    *written.mutable_publish_time() = ToTimestamp(first_time);
  }
  if (ToMicros(written.expire_time()) <= seen.last_time) written.clear_expire_time();
}

absl::Status Understudy::Flush(bool with_events) {
  if (!new_items_.items().empty()) LEDE_RETURN_IF_ERROR(EnginePlayer(*engine_).Write(new_items_));
  new_items_.Clear();
  if (!with_events) return absl::OkStatus();
  LEDE_ASSIGN_OR_RETURN(const auto response, engine_->Call(&Engine::Feedback, events_));
  for (int i = 0; i < response.results_size(); ++i) {
    // The target need not know the logger's own types of event.
    const bool is_refused = response.results(i).outcome() == v1::EventResult::INVALID;
    if (is_refused && events_.events(i).type() == "impression") {
      return Invalid(response.results(i).reason());
    }
  }
  events_.Clear();
  return absl::OkStatus();
}

absl::Status Understudy::Prepare(const v1::LoggedDecision& decision,
                                 std::span<const uint32_t> candidates) {
  request_.Clear();
  SetReader(decision, module().name(), request_);
  request_.set_context_item_id(decision.context_item_id());
  request_.set_no_learning(true);
  for (const v1::LoggedSlot& slot : decision.slots()) {
    request_.set_count(std::max(request_.count(), slot.slot()));
  }
  // An outside log may have each slot of a list on a row of its own.
  if (log_.facts().without_candidates > 0) request_.set_count(log_.facts().slot_count);
  for (const uint32_t item : candidates) {
    Introduce(item);
    request_.add_candidate_ids(log_.items()[item].id);
  }
  return Flush(!events_.events().empty() &&
               std::abs(ToMicros(decision.time()) - ToMicros(events_.events(0).time())) >= kSecond);
}

absl::StatusOr<Forecast> Understudy::Foresee(const v1::LoggedDecision& decision,
                                             std::span<const uint32_t> candidates) {
  LEDE_RETURN_IF_ERROR(Prepare(decision, candidates));
  return engine_->Foresee(request_);
}

absl::StatusOr<v1::RecommendResponse> Understudy::Choose(const v1::LoggedDecision& decision,
                                                         std::span<const uint32_t> candidates) {
  LEDE_RETURN_IF_ERROR(Prepare(decision, candidates));
  return engine_->Call(&Engine::Recommend, request_);
}

absl::Status Understudy::Send(const v1::Event& event, absl::string_view type, int count,
                              double value) {
  for (int i = 0; i < count; ++i) {
    v1::Event& sent = *events_.add_events() = event;
    sent.set_type(std::string(type));
    sent.set_value(value / count);
    sent.set_event_id(absl::StrCat(++event_count_));
    if (events_.events_size() >= kMostPerCall) LEDE_RETURN_IF_ERROR(Flush(true));
  }
  return absl::OkStatus();
}

absl::Status Understudy::Learn(const v1::LoggedDecision& decision, const v1::LoggedSlot& slot) {
  Introduce(log_.NumberOf(slot.item_id()));
  v1::Event event;
  SetReader(decision, module().name(), event);
  event.set_item_id(slot.item_id());
  event.set_slot(slot.slot());
  LEDE_RETURN_IF_ERROR(Send(event, "impression", slot.impressions()));
  LEDE_RETURN_IF_ERROR(Send(event, "click", slot.clicks()));
  for (const auto* entry : SortedEntries(slot.event_counts())) {
    const auto value = slot.event_values().find(entry->first);
    LEDE_RETURN_IF_ERROR(Send(event, entry->first, std::min(entry->second, slot.impressions()),
                              value == slot.event_values().end() ? 0 : value->second));
  }
  return absl::OkStatus();
}

}  // namespace lede
