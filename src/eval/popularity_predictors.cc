#include <algorithm>
#include <cmath>
#include <numbers>

#include "absl/container/flat_hash_map.h"
#include "base/logistic.h"
#include "eval/predictor.h"

namespace lede {
namespace {

// The clicks or ratings that a prior counts for.
constexpr double kPriorResponses = 5;

// Counts and sums of rows by key, up to any place.
class RunningTotals {
 public:
  struct Total {
    double count;
    double sum;
  };

  RunningTotals(const Holdout& holdout, size_t key_count, const auto& key_of) {
    const std::span<const Row> rows = holdout.rows();
    const bool has_values = holdout.data().responses != Responses::kClicks;
    std::vector<uint32_t> keys(rows.size());
    for (uint32_t place = 0; place < rows.size(); ++place) {
      const bool counts = has_values || holdout.IsFirstTake(place);
      keys[place] = counts ? key_of(rows[place]) : PlaceIndex::kNoKey;
    }
    index_ = PlaceIndex(keys, key_count);
    for (size_t key = 0; has_values && key < key_count; ++key) {
      double sum = 0;
      for (const uint32_t place : index_.Of(key)) {
        sums_.push_back(static_cast<float>(sum += rows[place].value));
      }
    }
  }

  Total Before(size_t key, uint32_t place) const {
    const size_t count = index_.Before(key, place).size();
    return {static_cast<double>(count),
            count == 0 || sums_.empty() ? 0 : sums_[index_.StartOf(key) + count - 1]};
  }

 private:
  PlaceIndex index_;
  std::vector<float> sums_;
};

class Popularity : public Predictor {
 public:
  explicit Popularity(const Holdout& holdout)
      : responses_(holdout.data().responses),
        mean_value_(holdout.mean_value()),
        totals_(holdout, holdout.data().items.size(), [](const Row& row) { return row.item; }) {}

  bool PredictsValues() const override { return responses_ != Responses::kClicks; }

  void Score(Moment moment, std::span<const uint32_t> items,
             std::span<float> scores) const override {
    for (size_t i = 0; i < items.size(); ++i) {
      const auto [count, sum] = totals_.Before(items[i], moment.known);
      const double level = responses_ == Responses::kClicks
                               ? 1 + count
                               : SmoothedMean(responses_, sum, count, mean_value_);
      const double own = ForReader(moment, items[i], level);
      scores[i] = static_cast<float>(responses_ == Responses::kImpressions ? Logit(own) : own);
    }
  }

 protected:
  virtual double ForReader(Moment /*moment*/, uint32_t /*item*/, double level) const {
    return level;
  }

  Responses responses_;

 private:
  double mean_value_;
  RunningTotals totals_;
};

class SegmentPopularity final : public Popularity {
 public:
  SegmentPopularity(const Holdout& holdout, std::vector<uint32_t> segments, size_t count)
      : Popularity(holdout),
        segments_(std::move(segments)),
        shares_(count),
        by_segment_(holdout, holdout.data().items.size() * count,
                    [this](const Row& row) { return Key(row.reader, row.item); }) {
    const double share = 1 / static_cast<double>(holdout.rows().size());
    for (const Row& row : holdout.rows()) shares_[segments_[row.reader]] += share;
  }

 private:
  size_t Key(uint32_t reader, uint32_t item) const {
    return item * shares_.size() + segments_[reader];
  }

  double ForReader(Moment moment, uint32_t item, double level) const override {
    const auto [count, sum] = by_segment_.Before(Key(moment.reader, item), moment.known);
    if (responses_ != Responses::kClicks) return SmoothedMean(responses_, sum, count, level);
    const double expected = (level - 1) * shares_[segments_[moment.reader]];
    return level * (count + kPriorResponses) / (expected + kPriorResponses);
  }

  std::vector<uint32_t> segments_;
  std::vector<double> shares_;
  RunningTotals by_segment_;
};

class Newest final : public Predictor {
 public:
  explicit Newest(const Holdout& holdout) : holdout_(holdout) {}

  void Score(Moment moment, std::span<const uint32_t> items,
             std::span<float> scores) const override {
    const Micros now = holdout_.rows()[moment.known].time;
    for (size_t i = 0; i < items.size(); ++i) {
      scores[i] = static_cast<float>(holdout_.BirthOf(items[i]) - now);
    }
  }

 private:
  const Holdout& holdout_;
};

}  // namespace

double SmoothedMean(Responses responses, double sum, double count, double prior) {
  double weight = kPriorResponses;
  if (responses == Responses::kImpressions) {
    prior = std::clamp(prior, 1e-6, 1 - 1e-6);
    weight /= prior;
  }
  return (sum + weight * prior) / (count + weight);
}

uint8_t PopularityStratum(Responses responses, double mean_value, double score) {
  double steps = 4 * std::log2(score);
  if (responses == Responses::kImpressions) steps = 128 + 8 * score / std::numbers::ln2;
  if (responses == Responses::kRatings) {
    steps = 128 + 64 * (score - mean_value) / std::max(std::abs(mean_value), 1.0);
  }
  return static_cast<uint8_t>(std::clamp(steps, 0.0, 255.0));
}

std::unique_ptr<Predictor> PopularityPredictor(const Holdout& holdout) {
  return std::make_unique<Popularity>(holdout);
}

std::unique_ptr<Predictor> NewestPredictor(const Holdout& holdout) {
  return std::make_unique<Newest>(holdout);
}

std::unique_ptr<Predictor> SegmentPredictor(const Holdout& holdout, const TrainedModel& model) {
  absl::flat_hash_map<absl::string_view, uint32_t> numbers;
  std::vector<uint32_t> segments(holdout.data().reader_ids.size());
  std::vector<float> vector(model.width());
  for (uint32_t reader = 0; reader < segments.size(); ++reader) {
    const absl::string_view name =
        AskModel(holdout, model, {reader, holdout.training_count()}, vector);
    segments[reader] = numbers.try_emplace(name, numbers.size()).first->second;
  }
  return std::make_unique<SegmentPopularity>(holdout, std::move(segments), numbers.size());
}

}  // namespace lede
