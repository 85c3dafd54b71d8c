#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "eval/surveyed_log.h"
#include "lede/engine.h"

namespace lede {

// An engine with a target's config, which is asked about a log's decisions in order, and learns
// from whichever slots it is told of. The log must outlive it.
class Understudy {
 public:
  // The config's module is the one named as the log's, or else its only one.
  static absl::StatusOr<std::unique_ptr<Understudy>> Open(v1::Config config, const SurveyedLog& log,
                                                          uint64_t seed);

  absl::StatusOr<Forecast> Foresee(const v1::LoggedDecision& decision,
                                   std::span<const uint32_t> candidates);
  // One list, as it would have been served.
  absl::StatusOr<v1::RecommendResponse> Choose(const v1::LoggedDecision& decision,
                                               std::span<const uint32_t> candidates);
  // Takes effect a second of the log's time later.
  absl::Status Learn(const v1::LoggedDecision& decision, const v1::LoggedSlot& slot);

  // Whether a forecast's ctrs are chances of a click, and not of another event.
  bool predicts_clicks() const;

 private:
  Understudy(v1::Config config, const SurveyedLog& log);

  absl::Status Prepare(const v1::LoggedDecision& decision, std::span<const uint32_t> candidates);
  void Introduce(uint32_t item);
  absl::Status Send(const v1::Event& event, absl::string_view type, int count, double value = 0);
  absl::Status Flush(bool with_events);
  const v1::ModuleConfig& module() const { return config_.modules(0); }

  const v1::Config config_;
  const SurveyedLog& log_;
  std::unique_ptr<Store> store_;
  std::unique_ptr<Engine> engine_;
  std::vector<bool> is_known_;
  v1::UpsertItemsRequest new_items_;
  v1::FeedbackRequest events_;
  uint64_t event_count_ = 0;
  v1::RecommendRequest request_;
};

}  // namespace lede
