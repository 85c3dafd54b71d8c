#include "engine/metrics.h"

#include <bit>

#include "absl/strings/ascii.h"

namespace lede {

EngineMetrics CollectMetrics(const Learner& learner, const Recommender& recommender,
                             std::optional<Micros> now) {
  using Kind = MetricSample::Kind;
  EngineMetrics metrics;
  const auto add = [&](const std::string& name, const char* help, double value) -> MetricSample& {
    const Kind kind = name.ends_with("_total") ? Kind::kCounter : Kind::kGauge;
    return metrics.emplace_back(MetricSample{"lede_" + name, help, kind, {}, {}, value});
  };
  const auto count = [&](const char* name, const char* help, const auto& value) -> MetricSample& {
    return add(name, help, static_cast<double>(value));
  };
  const auto label = [](MetricSample& sample, const char* name, const std::string& value) {
    sample.label_name = name;
    sample.label_value = value;
  };

  const Recommender::Counters& served = recommender.counters();
  count("decisions_total", "Decisions served, not counting dry runs and repeats.",
        served.decisions);
  count("decisions_lost_total", "Decisions served but not journaled, as the disk was behind.",
        served.lost_decisions);
  count("requests_repeated_total", "Requests answered again by their request_id.",
        served.repeated_requests);
  count("request_ids_dropped_total", "Request ids forgotten early to bound memory.",
        recommender.request_ids_dropped_early());

  const Learner::Gauges gauges = learner.gauges();
  for (int outcome = v1::EventResult::ACCEPTED; outcome <= v1::EventResult::Outcome_MAX;
       ++outcome) {
    label(count("events_total", "Events received, by outcome.", gauges.events_by_outcome[outcome]),
          "outcome", absl::AsciiStrToLower(v1::EventResult::Outcome_Name(outcome)));
  }
  count("events_on_lost_decisions_total",
        "Events on decisions that a crash or a slow disk kept from the journal.",
        gauges.join.on_lost_decisions);
  count("decision_reuse_total", "Events from a second page view of a decision not cacheable.",
        gauges.join.on_reused_decisions);
  count("journal_bytes_total", "Bytes of records written to the journal.", gauges.journal_bytes);
  count("journal_retained_bytes", "Bytes of records that the journal holds.",
        gauges.retained_bytes);
  count("store_write_failures_total", "Failed writes to the data directory.",
        gauges.write_failures);
  count("checkpoints_total", "Checkpoints completed.", gauges.checkpoints);
  add("learner_lag_seconds",
      "Age of the oldest decision that may not be journaled and learned yet.",
      now ? std::max(0.0, ToSeconds(*now - gauges.caught_up_to)) : 0);
  count("items", "Items in the catalog.", gauges.items);
  count("users", "Users with a stored profile.", gauges.users);
  count("reader_histories", "Users and sessions with a history.", gauges.histories);

  const std::shared_ptr<const Snapshot> snapshot = learner.snapshot();
  const auto by_module = [&](const char* name, const char* help, const auto& value) {
    for (const v1::ModuleConfig& module : snapshot->config->modules()) {
      label(count(name, help, value(snapshot->modules.at(module.name()))), "module", module.name());
    }
  };
  by_module("impressions_total", "Impressions counted.",
            [](const ServedModule& module) { return module.impressions; });
  by_module("clicks_total", "Clicks counted.",
            [](const ServedModule& module) { return module.clicks; });
  by_module("click_stream_stalled", "1 while clicks are so overdue that learning waits for them.",
            [](const ServedModule& module) { return module.main()->model.clicks_are_stalled; });
  by_module("click_delay_seconds", "The learned median time from a showing to its click.",
            [](const ServedModule& module) {
              return ToSeconds(module.main()->model.median_click_delay);
            });
  by_module("trained_model_version", "The version of the trained model in use, or 0.",
            [](const ServedModule& module) {
              return module.main()->trained ? module.main()->trained->version() : 0;
            });
  by_module("live_items", "Items that a module can show now.", [&](const ServedModule& module) {
    int64_t live = 0;
    for (const auto& tile : module.main()->roster.tiles) {
      live += std::popcount(tile->LiveAmong(~RowMask{0}, now.value_or(gauges.caught_up_to)));
    }
    return live;
  });
  return metrics;
}

}  // namespace lede
