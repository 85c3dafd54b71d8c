#include "eval/off_policy_pass.h"

#include <algorithm>
#include <cmath>

#include "base/status.h"
#include "eval/understudy.h"
#include "formats/decision_log.h"
#include "lede/random.h"

namespace lede {
namespace {

using Items = std::span<const uint32_t>;

constexpr int kMostSlots = 50;
constexpr int64_t kProgressPoints = 40;

// The reward model of a target that has none: the slot's mean so far, plus the item's mean excess.
class RunningRewards {
 public:
  explicit RunningRewards(const SurveyedLog& log)
      : slots_(log.facts().slot_count + 1), items_(log.items().size()) {}

  double Predict(uint32_t item, int slot) const { return slots_[slot].mean + items_[item].mean; }

  void Add(uint32_t item, int slot, double impressions, double reward) {
    items_[item].Add(impressions, reward - impressions * slots_[slot].mean, kPriorImpressions);
    slots_[slot].Add(impressions, reward, 1);
  }

 private:
  static constexpr double kPriorImpressions = 200;

  struct Mean {
    void Add(double more, double more_sum, double prior) {
      mean = (sum += more_sum) / ((count += more) + prior);
    }
    double count = 0, sum = 0, mean = 0;
  };

  std::vector<Mean> slots_, items_;
};

class Weigher {
 public:
  Weigher(const SurveyedLog& log, Target::Kind kind, Understudy* understudy, TargetResult& result)
      : log_(log),
        kind_(kind),
        understudy_(understudy),
        trusts_forecast_(understudy && understudy->predicts_clicks() &&
                         log.facts().rewards_are_clicks),
        result_(result),
        rewards_(log),
        slots_(std::min(log.facts().slot_count, kMostSlots)) {}

  absl::Status Add(const v1::LoggedDecision& decision, Items candidates) {
    // The logger's own result needs no probabilities, and no sample where the log is whole.
    const bool is_whole =
        kind_ == Target::Kind::kLogged && log_.facts().with_probabilities < log_.facts().decisions;
    if (is_whole || HasProbabilities(decision)) {
      LEDE_RETURN_IF_ERROR(Weigh(decision, candidates, is_whole ? 1 : 1 / decision.sample_share()));
    }
    for (const v1::LoggedSlot& slot : decision.slots()) {
      if (slot.impressions() == 0 || kind_ == Target::Kind::kLogged) continue;
      rewards_.Add(log_.NumberOf(slot.item_id()), slot.slot(), slot.impressions(),
                   log_.RewardOf(slot));
      if (understudy_ != nullptr) LEDE_RETURN_IF_ERROR(understudy_->Learn(decision, slot));
    }
    const auto done = static_cast<int64_t>(decision.number());
    if (done * kProgressPoints / log_.facts().decisions > std::ssize(result_.progress)) {
      result_.progress.emplace_back(done, overall_.Result(log_.range()));
    }
    return absl::OkStatus();
  }

  void Finish() {
    result_.overall = overall_.Result(log_.range());
    for (const WeightedMean& slot : slots_) {
      std::string& doubt = result_.slots.emplace_back(slot.Result(log_.range())).doubt;
      if (doubt.empty() && !result_.overall.doubt.empty()) doubt = "that of all slots is in doubt";
    }
  }

 private:
  absl::Status Weigh(const v1::LoggedDecision& decision, Items candidates, double stands_for) {
    if (understudy_ != nullptr) {
      LEDE_ASSIGN_OR_RETURN(forecast_, understudy_->Foresee(decision, candidates));
      eligible_.clear();
      for (const std::string& id : forecast_.item_ids) eligible_.push_back(log_.NumberOf(id));
      candidates = eligible_;
    }
    const uint64_t cluster = SurveyedLog::ClusterOf(decision);
    for (const v1::LoggedSlot& slot : decision.slots()) {
      if (slot.impressions() == 0) continue;
      Observation seen{cluster, 1.0 * slot.impressions(), log_.RewardOf(slot), stands_for};
      if (kind_ != Target::Kind::kLogged) Compare(slot, candidates, seen);
      overall_.Add(seen);
      if (slot.slot() <= kMostSlots) slots_[slot.slot() - 1].Add(seen);
      if (seen.weight == 0) continue;
      result_.weight_by_size[static_cast<int>(std::ceil(std::log2(seen.weight)))] +=
          seen.weight * stands_for * seen.impressions;
    }
    return absl::OkStatus();
  }

  void Compare(const v1::LoggedSlot& slot, Items candidates, Observation& seen) const {
    seen.weight = 0;
    const size_t row = slot.slot() - 1;
    if (row >= (understudy_ != nullptr ? forecast_.chances.size() : candidates.size())) return;
    const uint32_t shown = log_.NumberOf(slot.item_id());
    const double even = 1 / static_cast<double>(candidates.size());
    const uint64_t slot_bit = SurveyedLog::SlotBit(slot.slot());
    for (size_t i = 0; i < candidates.size(); ++i) {
      const double chance = understudy_ != nullptr ? forecast_.chances[row][i] : even;
      const double predicted = trusts_forecast_ ? forecast_.ctrs[i] * forecast_.prominences[row]
                                                : rewards_.Predict(candidates[i], slot.slot());
      seen.expected += chance * predicted;
      if ((log_.items()[candidates[i]].slots & slot_bit) == 0) seen.unsupported += chance;
      if (candidates[i] != shown) continue;
      seen.weight += chance / slot.probability();
      seen.predicted = predicted;
    }
  }

  const SurveyedLog& log_;
  const Target::Kind kind_;
  Understudy* const understudy_;
  const bool trusts_forecast_;
  TargetResult& result_;
  RunningRewards rewards_;
  WeightedMean overall_;
  std::vector<WeightedMean> slots_;
  Forecast forecast_;
  std::vector<uint32_t> eligible_;
};

}  // namespace

absl::Status WeighLog(const SurveyedLog& log, const Target& target, uint64_t seed,
                      const std::function<void()>& tick, TargetResult& result) {
  std::unique_ptr<Understudy> understudy;
  if (target.kind == Target::Kind::kConfig) {
    LEDE_ASSIGN_OR_RETURN(understudy, Understudy::Open(target.config, log, seed));
  }
  Weigher weigher(log, target.kind, understudy.get(), result);
  LEDE_RETURN_IF_ERROR(log.ForEach([&](const v1::LoggedDecision& decision, Items candidates) {
    tick();
    return weigher.Add(decision, candidates);
  }));
  weigher.Finish();
  return absl::OkStatus();
}

absl::StatusOr<Estimates> ReplayLog(const SurveyedLog& log, const v1::Config& config, double share,
                                    uint64_t seed, const std::function<void()>& tick) {
  LEDE_ASSIGN_OR_RETURN(const auto understudy, Understudy::Open(config, log, seed));
  Random random(seed, 1);
  WeightedMean matches;
  const auto visit = [&](const v1::LoggedDecision& decision, Items candidates) {
    tick();
    if (!HasProbabilities(decision) || random.Uniform() >= share) return absl::OkStatus();
    std::optional<v1::RecommendResponse> list;
    for (const v1::LoggedSlot& slot : decision.slots()) {
      // Rejection gives every item the same chance of being kept. Tossing first spares most lists.
      const double chance = slot.probability() * decision.sample_share();
      if (slot.impressions() == 0 || random.Uniform() * chance >= log.facts().least_chance)
        continue;
      if (!list) {
        LEDE_ASSIGN_OR_RETURN(list, understudy->Choose(decision, candidates));
      }
      if (slot.slot() > list->items_size()) continue;
      if (list->items(slot.slot() - 1).item_id() != slot.item_id()) continue;
      matches.Add({SurveyedLog::ClusterOf(decision), 1.0 * slot.impressions(), log.RewardOf(slot)});
      LEDE_RETURN_IF_ERROR(understudy->Learn(decision, slot));
    }
    return absl::OkStatus();
  };
  LEDE_RETURN_IF_ERROR(log.ForEach(visit));
  return matches.Result(log.range());
}

}  // namespace lede
