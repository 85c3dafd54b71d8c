#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "base/micros.h"
#include "eval/weighted_mean.h"
#include "formats/spool.h"
#include "lede/v1/catalog.pb.h"
#include "lede/v1/log.pb.h"

namespace lede {

// One module's decisions, kept on disk to be walked many times, and what is known of them as a
// whole. Once it is filled, any number of threads may read it.
class SurveyedLog {
 public:
  struct Item {
    std::string id;
    Micros first_time = kForever;  // As a candidate or in a slot.
    Micros last_time = -kForever;
    uint64_t slots = 0;  // The SlotBit of each that it was shown in.
    std::optional<v1::Item> content;
  };
  // Items are known by their place in items(). A decision that names no candidates has them all.
  using Visitor =
      std::function<absl::Status(const v1::LoggedDecision&, std::span<const uint32_t> candidates)>;

  // The reward is "click" or another type of event. Those with values are summed, others counted.
  explicit SurveyedLog(std::string reward = "click") : reward_(std::move(reward)) {}

  void Describe(v1::Item item);
  // Takes what a DecisionReader gives, and uses it up. Without a time, it is a second after the
  // last.
  absl::Status Add(v1::LoggedDecision& decision);

  // The decisions come without candidate_ids.
  absl::Status ForEach(const Visitor& visit) const;

  static uint64_t SlotBit(int slot) { return uint64_t{1} << std::min(slot - 1, 63); }
  // By reader, or else by decision.
  static uint64_t ClusterOf(const v1::LoggedDecision& decision);
  double RewardOf(const v1::LoggedSlot& slot) const;
  uint32_t NumberOf(const std::string& item_id) const { return numbers_.at(item_id); }
  RewardRange range() const;

  const std::vector<Item>& items() const { return items_; }
  const std::string& reward() const { return reward_; }

  struct Facts {
    std::string module;
    int64_t decisions = 0, with_probabilities = 0, without_candidates = 0;
    double impressions = 0, rewards = 0;
    int slot_count = 0, factor_count = 0;
    Micros first_time = kForever;
    // The least chance that any impression had of being in the log with its probability.
    double least_chance = 1;
    bool rewards_are_clicks = true;
  };
  const Facts& facts() const { return facts_; }

 private:
  uint32_t Sight(const std::string& item_id, Micros time);
  void Count(const v1::LoggedDecision& decision, const v1::LoggedSlot& slot);

  std::string reward_;
  Spool spool_;
  Facts facts_;
  std::vector<Item> items_;
  absl::flat_hash_map<std::string, uint32_t> numbers_;
  std::vector<uint32_t> candidates_;
  Micros last_time_ = 1'000'000'000 * kSecond;
  RewardRange range_{0, 0, 0};
  double reward_sizes_ = 0, reward_squares_ = 0;
};

}  // namespace lede
