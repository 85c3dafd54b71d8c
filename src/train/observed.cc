#include <algorithm>
#include <cmath>

#include "absl/strings/str_format.h"
#include "base/logistic.h"
#include "train/alternation.h"

namespace lede {
namespace {

constexpr int kPasses = 30;
// Variances count only once the factors have found their directions, or they would crush them.
constexpr int kPassesOfFixedVariance = 5;
constexpr int kSteps = 3;

// What is believed of one side's vectors, beyond their means.
struct Beliefs {
  Beliefs(FactorSide& side, size_t rows, std::vector<float> starting_spread)
      : prior(side),
        variances(rows, side.vectors.width()),
        squares(rows, side.vectors.width()),
        spread(std::move(starting_spread)) {}

  PriorFit prior;
  // Of each entry: its variance, and that plus the square of its mean.
  VectorTable variances;
  VectorTable squares;
  // The prior's variance in each column.
  std::vector<float> spread;
};

struct alignas(64) Tally {
  std::vector<const float*> variances;
  std::vector<const float*> squares;
  double loss = 0;
};

class ObservedFit {
 public:
  ObservedFit(const FactorTask& task, float noise) : task_(task), noise_(noise) {}

  // Returns the mean loss: the expected squared error, or minus the log-likelihood.
  double TakeTurn(const Side& turn, Beliefs& own, const Beliefs& other, bool heeds_variances) {
    tallies_.assign(task_.options.threads, {});
    turn.rows.ForEach(task_.options.threads, [&](int thread, std::span<const Row> rows) {
      Tally& tally = tallies_[thread];
      tally.variances.clear();
      tally.squares.clear();
      for (const Row& row : rows) {
        tally.variances.push_back(other.variances[row.*turn.other_key]);
        tally.squares.push_back(other.squares[row.*turn.other_key]);
      }
      benches_[thread].Gather(turn, rows);
      Weigh(rows, benches_[thread], tally);
      if (!heeds_variances) tally.variances.clear();
      Update(turn.side, rows[0].*turn.key, own, benches_[thread], tally);
    });
    double loss = 0;
    for (const Tally& tally : tallies_) loss += tally.loss;
    return loss / static_cast<double>(turn.rows.file().size());
  }

  void set_noise(float noise) { noise_ = noise; }

 private:
  void Weigh(std::span<const Row> rows, Workbench& bench, Tally& tally) const {
    for (size_t i = 0; i < rows.size(); ++i) {
      const float value = rows[i].value;
      if (task_.loss == Loss::kSquared) {
        const float error = value - bench.scores[i];
        bench.slopes[i] = error / noise_;
        bench.curvatures[i] = 1 / noise_;
        tally.loss += error * error;
        continue;
      }
      const float chance = Sigmoid(std::clamp(bench.scores[i], -12.0F, 12.0F));
      bench.slopes[i] = value - chance;
      // A surprise carries a share of the curvature, so that Newton's step cannot run away.
      bench.curvatures[i] = 0.75F * chance * (1 - chance) + 0.125F * std::abs(value - chance);
      tally.loss -= std::log(value > 0 ? chance : 1 - chance);
    }
  }

  void Update(FactorSide& side, uint32_t row, Beliefs& own, Workbench& bench, Tally& tally) const {
    const size_t width = side.vectors.width();
    alignas(64) float doubt[kMaxVectorWidth];
    alignas(64) float evidence[kMaxVectorWidth];
    for (float* sum : {doubt, evidence, +bench.pull}) std::fill_n(sum, width, 0);
    AddWeighted(tally.variances, bench.curvatures.data(), width, doubt);
    AddWeighted(tally.squares, bench.curvatures.data(), width, evidence);
    side.AddPrior(row, 1, bench.pull);
    for (size_t k = 0; k < task_.columns(); ++k) {
      const float precision = task_.regularization() / own.spread[k];
      bench.pull[k] *= precision;
      bench.ridge[k] = precision + doubt[k];
      bench.freedom[k] = k == side.ones ? 0 : 1 / (precision + evidence[k]);
    }
    float* vector = side.vectors[row];
    bench.Solve({}, width, kSteps, vector);
    float unexplained = 0;
    for (size_t k = 0; k < task_.columns(); ++k) {
      own.variances[row][k] = bench.freedom[k];
      own.squares[row][k] = bench.freedom[k] + vector[k] * vector[k];
      unexplained += bench.freedom[k] * evidence[k] + vector[k] * vector[k] * doubt[k];
    }
    if (task_.loss == Loss::kSquared) tally.loss += unexplained * noise_;
  }

  const FactorTask& task_;
  float noise_;
  std::vector<Workbench> benches_ = std::vector<Workbench>(task_.options.threads);
  std::vector<Tally> tallies_;
};

// Without the posterior's variance, the prior would collapse.
void RefitPrior(const FactorSide& side, bool learns_spread, Beliefs& beliefs) {
  std::vector<float> spread = beliefs.prior.Improve();
  if (!learns_spread) return;
  for (const uint32_t row : side.trained) {
    AddScaled(beliefs.variances[row], 1 / static_cast<float>(side.trained.size()), spread.size(),
              spread.data());
  }
  for (size_t k = 0; k < spread.size(); ++k) {
    beliefs.spread[k] = std::max(spread[k], 1e-12F);
  }
}

}  // namespace

void FitObserved(const FactorTask& task, const Side& readers, const Side& items, Factors& factors) {
  const bool is_squared = task.loss == Loss::kSquared;
  const auto variance = static_cast<float>(is_squared ? factors.value_variance : 2);
  const auto level = static_cast<float>(
      is_squared ? factors.mean_value : Logit(std::clamp(factors.mean_value, 1e-5, 1 - 1e-5)));
  // The first prior lets through patterns of half the strength that chance alone would make.
  const auto deviation = static_cast<float>(std::sqrt(factors.value_variance));
  const float chance_strength = (is_squared ? 2 / deviation : deviation) *
                                (std::sqrt(readers.MeanCount()) + std::sqrt(items.MeanCount()));
  std::vector<float> spread(factors.items.vectors.width(),
                            std::min(2 / chance_strength, std::sqrt(variance) / 2));
  spread[0] = spread[1] = variance / 4;
  Random random(task.options.seed);
  factors.items.Scatter(task.columns(), std::sqrt(spread[2]) / 2, random);
  Beliefs of_readers(factors.readers, task.data.reader_ids.size(), spread);
  Beliefs of_items(factors.items, task.data.items.size(), spread);
  factors.items.prior[0][0] = level;
  for (const uint32_t item : factors.items.trained) {
    float* vector = factors.items.vectors[item];
    vector[0] = level;
    for (size_t k = 0; k < task.columns(); ++k) of_items.squares[item][k] = vector[k] * vector[k];
  }

  ObservedFit fit(task, variance / 2);
  const int passes = task.options.passes > 0 ? task.options.passes : kPasses;
  for (int pass = 1; pass <= passes; ++pass) {
    const bool is_warm = pass > kPassesOfFixedVariance;
    const bool learns_spread = is_warm && task.options.regularization == 0;
    fit.TakeTurn(readers, of_readers, of_items, is_warm);
    RefitPrior(factors.readers, learns_spread, of_readers);
    const double loss = fit.TakeTurn(items, of_items, of_readers, is_warm);
    RefitPrior(factors.items, learns_spread, of_items);
    if (is_warm) fit.set_noise(std::max(static_cast<float>(loss), variance / 1000));
    task.options.progress({pass, passes,
                           is_squared ? absl::StrFormat("expected error %.4g", std::sqrt(loss))
                                      : absl::StrFormat("log loss %.4g", loss)});
  }
}

}  // namespace lede
