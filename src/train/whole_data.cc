#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "train/alternation.h"

namespace lede {
namespace {

float Knob(const char* name, float value) {
  const char* text = getenv(name);
  return text ? atof(text) : value;
}

constexpr int kPasses = 8;

void TakeTurn(const FactorTask& task, const Turn& turn, float unseen, float ridge, float power) {
  const size_t width = turn.side.vectors.width();
  const VectorTable gram = turn.other.Gram(task.options.threads, unseen);
  std::vector<const float*> gram_rows(task.columns());
  std::vector<Workbench> benches(task.options.threads);
  const float typical_count =
      static_cast<float>(turn.rows.file().size()) / static_cast<float>(turn.side.trained.size());
  const float floor = unseen * static_cast<float>(turn.other.trained.size());
  for (size_t k = 0; k < task.columns(); ++k) {
    gram_rows[k] = gram[k];
    for (Workbench& bench : benches) {
      bench.freedom[k] =
          k == turn.side.ones ? 0 : 1 / (ridge + gram[k][k] * (1 + typical_count / floor));
    }
  }
  static const int steps = Knob("STEPS", 3);
  static const float toward = Knob("TOWARD", 1);
  turn.rows.ForEach(task.options.threads, [&](int thread, std::span<const Row> rows) {
    Workbench& bench = benches[thread];
    bench.Gather(turn, rows);
    // The Gram matrix has counted each click once already, as a zero.
    for (size_t i = 0; i < rows.size(); ++i) {
      bench.curvatures[i] = 1;
      bench.slopes[i] = 1 + unseen - bench.scores[i];
    }
    const float own = ridge * std::pow((rows.size() + floor) / (typical_count + floor), power);
    std::fill_n(bench.ridge, width, own);
    std::fill_n(bench.pull, width, 0);
    turn.side.AddPrior(rows[0].*turn.key, own * toward, bench.pull);
    bench.Solve(gram_rows, width, steps, turn.side.vectors[rows[0].*turn.key]);
  });
}

}  // namespace

void FitWholeData(const FactorTask& task, const Turn& readers, const Turn& items,
                  Factors& factors) {
  const auto clicks = static_cast<float>(task.by_reader.file().size());
  const float per_reader = clicks / static_cast<float>(factors.readers.trained.size());
  const float per_item = clicks / static_cast<float>(factors.items.trained.size());
  const float unseen = Knob("UNSEEN", 0.25F);
  // Chance alone makes patterns about this strong: the largest singular value of a random log.
  const float ridge = task.regularization() * (std::sqrt(per_reader) + std::sqrt(per_item));
  factors.whole_data = {unseen, ridge};
  Random random(task.options.seed);
  factors.items.Scatter(task.columns(), Knob("INIT", 0.1F), random);
  PriorFit reader_prior(factors.readers);
  PriorFit item_prior(factors.items);
  const int passes = task.options.passes > 0 ? task.options.passes : kPasses;
  for (int pass = 1; pass <= passes; ++pass) {
    TakeTurn(task, readers, unseen, ridge, Knob("PU", 0));
    if (factors.readers.features || pass == passes || Knob("MEAN", 0)) reader_prior.Improve();
    TakeTurn(task, items, unseen, ridge, Knob("PI", 0));
    if (factors.items.features || pass == passes || Knob("MEAN", 0)) item_prior.Improve();
    task.options.progress({pass, passes});
  }
}

}  // namespace lede
