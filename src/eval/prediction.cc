#include "eval/prediction.h"

#include <cmath>

#include "absl/time/clock.h"
#include "base/status.h"
#include "eval/reader_lists.h"
#include "eval/test_pairs.h"
#include "trained/model_file.h"

namespace lede {
namespace {

// With fewer, chance alone moves an AUC by about 0.03.
constexpr double kFewPositives = 100;

v1::ErrorMetrics MeasureRatings(std::span<const Judged> predicted, std::span<const Row> rated) {
  double absolute = 0;
  double squared = 0;
  for (size_t i = 0; i < rated.size(); ++i) {
    const double error = predicted[i].score - rated[i].value;
    absolute += std::abs(error);
    squared += error * error;
  }
  v1::ErrorMetrics metrics;
  metrics.set_mae(absolute / static_cast<double>(rated.size()));
  metrics.set_rmse(std::sqrt(squared / static_cast<double>(rated.size())));
  return metrics;
}

class Contest {
 public:
  Contest(const Dataset& data, const PredictionOptions& options)
      : options_(options),
        holdout_(data, options.split),
        pairs_(holdout_, options.negatives, options.split.seed),
        lists_(holdout_, options.most_lists, options.split.seed) {
    const char* split = holdout_.is_by_time() ? "time" : "random";
    results_.set_split(holdout_.training_count() == 0 ? "none" : split);
    results_.set_training_rows(holdout_.training_count());
    results_.set_negatives_are_sampled(data.responses == Responses::kClicks);
    results_.set_list_length(options.list_length);
    results_.set_list_count(static_cast<int>(lists_.size()));
    CountRows(pairs_.rows(), results_);
    AddNotes();
  }

  const v1::PredictionResults& results() const { return results_; }

  absl::Status Enter(const Contender& contender) {
    options_.progress(contender.label);
    if (contender.model) return JudgeModel(contender.label, *contender.model);
    const auto baseline = Baselines().find(contender.method);
    if (baseline == Baselines().end()) return TrainAndJudge(contender);
    Judge(contender.label, *baseline->second(holdout_));
    return absl::OkStatus();
  }

 private:
  void AddNotes() {
    const Dataset& data = holdout_.data();
    if (holdout_.training_count() == 0) {
      results_.add_notes("Every row was a test. A model trained on these rows looks too good.");
    } else if (!holdout_.is_by_time()) {
      results_.add_notes("A random split trains on the future. Expect less on live traffic.");
    } else if (!data.has_times) {
      results_.add_notes("The events have no times, so the last rows of the file were the test.");
    }
    if (data.responses == Responses::kClicks) {
      results_.add_notes(
          "No log-likelihood, calibration, MAE or RMSE: they need impressions or ratings. "
          "Negatives were drawn from the live items, and average precision depends on how many.");
    }
    if (data.responses == Responses::kRatings) {
      results_.add_notes(
          absl::StrCat("A positive is a rating above the mean, ", holdout_.mean_value(),
                       ". No log-likelihood or calibration: they need impressions."));
    }
    if (results_.test_negatives() == 0) results_.add_notes("No AUC: the test has no negative.");
    if (results_.test_positives() < kFewPositives) {
      results_.add_notes("With so few positives, differences are mostly chance.");
    }
    if (lists_.size() == 0) {
      results_.add_notes(
          "No lists: no test positive has a user_id or session_id, and a live item.");
    } else if (data.item_features.columns.empty()) {
      results_.add_notes("No diversity: it needs items' topics, from --items.");
    }
  }

  absl::Status TrainAndJudge(const Contender& contender) {
    if (holdout_.training_count() == 0) {
      return Invalid("no row is left to train on; lower --test-share, or pass --split random");
    }
    const absl::Time start = absl::Now();
    LEDE_ASSIGN_OR_RETURN(
        v1::TrainedModel trained,
        Train(
            contender.method, holdout_.data(),
            [this](const Row& row) { return holdout_.IsTraining(row); }, contender.training));
    const double seconds = absl::ToDoubleSeconds(absl::Now() - start);
    const int first = results_.methods_size();
    LEDE_RETURN_IF_ERROR(JudgeModel(contender.label, std::move(trained)));
    results_.mutable_methods(first)->set_training_seconds(seconds);
    return absl::OkStatus();
  }

  absl::Status JudgeModel(const std::string& label, v1::TrainedModel trained) {
    const bool scores_are_ratings = trained.scores_are_ratings();
    LEDE_ASSIGN_OR_RETURN(const auto model, OpenModel(std::move(trained)));
    if (model->width() > 0) Judge(label, *ModelPredictor(holdout_, model, scores_are_ratings));
    if (model->has_segments()) Judge(label + " (segments)", *SegmentPredictor(holdout_, *model));
    return absl::OkStatus();
  }

  void Judge(const std::string& label, const Predictor& predictor) {
    v1::MethodResults& method = *results_.add_methods();
    method.set_method(label);
    std::vector<Judged> rows = pairs_.Score(predictor, options_.threads);
    const Responses responses = holdout_.data().responses;
    if (predictor.PredictsValues()) {
      *method.mutable_error() =
          responses == Responses::kRatings
              ? MeasureRatings(rows, holdout_.rows().subspan(holdout_.training_count()))
              : MeasureProbabilities(rows);
    } else if (responses != Responses::kClicks) {
      results_.add_notes(absl::StrCat("No errors for ", label, ": its scores only rank."));
    }
    *method.mutable_order() = MeasureOrder(rows);
    if (results_.methods_size() == 1 && method.order().has_auc() &&
        !method.order().has_reader_stratified_auc()) {
      results_.add_notes("An AUC within groups is left out: few positives have a negative there.");
    }
    if (lists_.size() == 0) return;
    *method.mutable_lists() = lists_.Measure(predictor, options_.list_length, options_.threads);
  }

  const PredictionOptions& options_;
  const Holdout holdout_;
  const TestPairs pairs_;
  const ReaderLists lists_;
  v1::PredictionResults results_;
};

}  // namespace

const BaselineTable& Baselines() {
  static const BaselineTable kBaselines = {
      {kPopularity, PopularityPredictor}, {"newest", NewestPredictor}, {"memory", MemoryPredictor}};
  return kBaselines;
}

absl::StatusOr<v1::PredictionResults> ComparePredictions(const Dataset& data,
                                                         const std::vector<Contender>& contenders,
                                                         const PredictionOptions& options) {
  Contest contest(data, options);
  if (contest.results().test_positives() == 0) {
    return Invalid("the test rows have no new click; raise --test-share, or give a longer log");
  }
  for (const Contender& contender : contenders) {
    const absl::Status status = contest.Enter(contender);
    if (!status.ok()) return Invalid(contender.label, ": ", status.message());
  }
  return contest.results();
}

}  // namespace lede
