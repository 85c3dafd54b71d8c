#pragma once

#include <vector>

#include "eval/predictor.h"
#include "eval/score_metrics.h"

namespace lede {

// The positives and negatives that every method is asked to tell apart.
class TestPairs {
 public:
  // In a log of clicks alone, draws about `negatives` live items for each positive, and as many
  // from its stratum of popularity; with 0, as many as keep the work small. Keeps `holdout`.
  TestPairs(const Holdout& holdout, int negatives, uint64_t seed);

  // Without scores.
  const std::vector<Judged>& rows() const { return rows_; }
  // In a log of impressions or ratings, there is one for each test row, in order.
  std::vector<Judged> Score(const Predictor& predictor, int threads) const;

 private:
  void AddLogged();
  void AddSampled(int negatives, uint64_t seed);
  void Add(Moment moment, uint32_t item, Judged row);

  const Holdout& holdout_;
  std::vector<Judged> rows_;
  std::vector<uint32_t> items_;
  // Runs of rows that have one moment: where each starts, and where the last ends.
  std::vector<Moment> moments_;
  std::vector<size_t> starts_;
};

}  // namespace lede
