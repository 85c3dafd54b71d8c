#pragma once

#include <memory>
#include <span>

#include "eval/holdout.h"
#include "trained/trained_model.h"

namespace lede {

// A way to score items for a reader, at a moment in a Holdout that outlives it. Thread-safe.
class Predictor {
 public:
  virtual ~Predictor() = default;

  // Whether a score is the log-odds of a click in a log of impressions, or the rating in one of
  // ratings. Otherwise it is only a way to rank.
  virtual bool PredictsValues() const { return false; }
  virtual void Score(Moment moment, std::span<const uint32_t> items,
                     std::span<float> scores) const = 0;
};

// How many have taken the item so far; or its click rate so far; or its mean rating.
std::unique_ptr<Predictor> PopularityPredictor(const Holdout& holdout);
// Of one of its scores. A stratum spans a fifth in takers, or a tenth in the odds of a click.
uint8_t PopularityStratum(Responses responses, double mean_value, double score);
// The mean of the values so far, as that scores it, drawn towards `prior` while they are few.
double SmoothedMean(Responses responses, double sum, double count, double prior);

// The same within the reader's segment, as the model has it at the end of training.
std::unique_ptr<Predictor> SegmentPredictor(const Holdout& holdout, const TrainedModel& model);

// The later an item became live, the higher.
std::unique_ptr<Predictor> NewestPredictor(const Holdout& holdout);

// How alike the reader is to the item's tags and earlier takers, by the items that they share.
std::unique_ptr<Predictor> MemoryPredictor(const Holdout& holdout);

// The model has vectors.
std::unique_ptr<Predictor> ModelPredictor(const Holdout& holdout,
                                          std::shared_ptr<const TrainedModel> model,
                                          bool scores_are_ratings);

// Writes the reader's vector, as the daemon would find it then, and returns their segment if any.
absl::string_view AskModel(const Holdout& holdout, const TrainedModel& model, Moment moment,
                           std::span<float> vector);

}  // namespace lede
