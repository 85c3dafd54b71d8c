#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "base/logistic.h"
#include "base/status.h"
#include "eval/prediction.h"
#include "eval/predictor.h"
#include "eval/score_metrics.h"
#include "formats/decision_log.h"

namespace lede {
namespace {

// Gathers first slots, each scored by the daemon and by its item's click rate there so far.
class FirstSlots {
 public:
  void Add(const v1::LoggedDecision& decision) {
    const auto slot = std::ranges::find(decision.slots(), 1, &v1::LoggedSlot::slot);
    if (slot == decision.slots().end() || slot->impressions() == 0) return;
    Total& item = items_[StableHash(slot->item_id(), StableHash(decision.module()))];
    Total& module = modules_[decision.module()];
    if (slot->has_ctr()) {
      const double prior = (module.clicks + 0.3) / (module.impressions + 10);
      const double popularity =
          Logit(SmoothedMean(Responses::kImpressions, item.clicks, item.impressions, prior));
      const double weight = decision.sample_share() > 0 ? 1 / decision.sample_share() : 1;
      const std::string& id =
          decision.user_id().empty() ? decision.session_id() : decision.user_id();
      rows.push_back({static_cast<float>(Logit(std::clamp(slot->ctr(), 1e-9, 1 - 1e-9))),
                      static_cast<float>(weight * slot->clicks()),
                      static_cast<float>(weight * (slot->impressions() - slot->clicks())),
                      readers_.try_emplace(StableHash(id), readers_.size()).first->second});
      rows.back().stratum = PopularityStratum(Responses::kImpressions, prior, popularity);
      popularities.push_back(static_cast<float>(popularity));
    }
    for (Total* total : {&item, &module}) {
      total->impressions += slot->impressions();
      total->clicks += slot->clicks();
    }
  }

  std::vector<Judged> rows;
  std::vector<float> popularities;

 private:
  struct Total {
    double impressions = 0;
    double clicks = 0;
  };

  absl::flat_hash_map<uint64_t, Total> items_;
  absl::flat_hash_map<std::string, Total> modules_;
  absl::flat_hash_map<uint64_t, uint32_t> readers_;
};

void Judge(const char* label, std::vector<Judged> rows, v1::PredictionResults& results) {
  v1::MethodResults& method = *results.add_methods();
  method.set_method(label);
  *method.mutable_error() = MeasureProbabilities(rows);
  *method.mutable_order() = MeasureOrder(rows);
}

}  // namespace

absl::StatusOr<v1::PredictionResults> JudgeLoggedPredictions(Input& input) {
  LEDE_ASSIGN_OR_RETURN(const auto reader, DecisionReader::Open(input, LogFormat::kJsonLines));
  FirstSlots slots;
  for (v1::LoggedDecision decision;;) {
    LEDE_ASSIGN_OR_RETURN(const bool has_more, reader->Next(decision));
    if (!has_more) break;
    slots.Add(decision);
  }
  if (slots.rows.empty()) {
    return Invalid("no first slot has a ctr and an impression; give JSON Lines from `lede export`");
  }
  NumberReaderStrata(slots.rows);
  v1::PredictionResults results;
  results.set_split("none");
  CountRows(slots.rows, results);
  Judge("logged ctr", slots.rows, results);
  for (size_t i = 0; i < slots.rows.size(); ++i) slots.rows[i].score = slots.popularities[i];
  Judge(kPopularity, std::move(slots.rows), results);
  results.add_notes("Only first slots count, since a ctr is predicted for that slot.");
  results.add_notes("No lists: the log has no scores for the items that were not shown.");
  if (!results.methods(0).order().has_auc()) {
    results.add_notes("No AUC: it needs impressions both with and without a click.");
  }
  return results;
}

}  // namespace lede
