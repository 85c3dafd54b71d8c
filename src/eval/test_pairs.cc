#include "eval/test_pairs.h"

#include <algorithm>

#include "eval/live_items.h"
#include "lede/random.h"
#include "train/parallel.h"

namespace lede {
namespace {

constexpr size_t kWantedNegatives = 1'000'000;
constexpr size_t kMostNegativesEach = 50;
constexpr size_t kMomentsPerTask = 256;

}  // namespace

TestPairs::TestPairs(const Holdout& holdout, int negatives, uint64_t seed) : holdout_(holdout) {
  if (holdout.data().responses == Responses::kClicks) {
    AddSampled(negatives, seed);
  } else {
    AddLogged();
  }
  starts_.push_back(rows_.size());
  NumberReaderStrata(rows_);
}

void TestPairs::Add(Moment moment, uint32_t item, Judged row) {
  if (moments_.empty() || moments_.back() != moment) {
    moments_.push_back(moment);
    starts_.push_back(rows_.size());
  }
  row.reader = moment.reader;
  rows_.push_back(row);
  items_.push_back(item);
}

void TestPairs::AddLogged() {
  const std::unique_ptr<Predictor> popularity = PopularityPredictor(holdout_);
  for (uint32_t place = holdout_.training_count(); place < holdout_.rows().size(); ++place) {
    const Row& row = holdout_.rows()[place];
    const Moment moment = holdout_.MomentOf(place);
    float score = 0;
    popularity->Score(moment, {&row.item, 1}, {&score, 1});
    const float positives = holdout_.IsPositive(row) ? 1 : 0;
    Add(moment, row.item,
        {.positives = positives,
         .negatives = 1 - positives,
         .stratum = PopularityStratum(holdout_.data().responses, holdout_.mean_value(), score)});
  }
}

void TestPairs::AddSampled(int negatives, uint64_t seed) {
  const std::span<const Row> rows = holdout_.rows();
  const size_t wanted =
      negatives > 0
          ? negatives
          : std::clamp<size_t>(kWantedNegatives / (1 + rows.size() - holdout_.training_count()), 1,
                               kMostNegativesEach);
  Random random(seed);
  LiveItems live(holdout_);
  // The last place whose reader is known to take the item, sooner or later.
  std::vector<uint32_t> taken_at(holdout_.data().items.size(), UINT32_MAX);
  for (uint32_t place = holdout_.training_count(); place < rows.size(); ++place) {
    if (!holdout_.IsFirstTake(place)) continue;
    const Row& row = rows[place];
    const Moment moment = holdout_.MomentOf(place);
    live.Advance(row.time, moment.known);
    const uint8_t stratum = live.StratumOf(row.item);
    Add(moment, row.item, {.positives = 1, .stratum = stratum});

    taken_at[row.item] = place;
    for (const uint32_t own : holdout_.taken_by_reader().Of(row.reader)) {
      taken_at[rows[own].item] = place;
    }
    for (const bool is_plain : {true, false}) {
      const std::vector<uint32_t>& pool = is_plain ? live.all() : live.InStratum(stratum);
      for (size_t found = 0, tries = 0; found < wanted && tries < 4 * wanted + 16 && !pool.empty();
           ++tries) {
        const uint32_t item = pool[random.Below(pool.size())];
        if (taken_at[item] == place) continue;
        ++found;
        Add(moment, item,
            {.negatives = 1, .stratum = stratum, .is_plain = is_plain, .is_stratified = !is_plain});
      }
    }
  }
}

std::vector<Judged> TestPairs::Score(const Predictor& predictor, int threads) const {
  std::vector<float> scores(rows_.size());
  RunInParallel(threads, 1 + moments_.size() / kMomentsPerTask, [&](int, size_t task) {
    const size_t end = std::min(moments_.size(), (task + 1) * kMomentsPerTask);
    for (size_t i = task * kMomentsPerTask; i < end; ++i) {
      const size_t count = starts_[i + 1] - starts_[i];
      predictor.Score(moments_[i], std::span(items_).subspan(starts_[i], count),
                      std::span(scores).subspan(starts_[i], count));
    }
  });
  std::vector<Judged> rows = rows_;
  for (size_t i = 0; i < rows.size(); ++i) rows[i].score = scores[i];
  return rows;
}

}  // namespace lede
