#include <algorithm>
#include <cmath>

#include "absl/strings/str_format.h"
#include "train/alternation.h"
#include "train/held_back.h"

namespace lede {
namespace {

constexpr int kPasses = 10;
constexpr int kPassesAfterSearch = 6;
constexpr int kSteps = 3;
// What a pair with no click weighs, against about 1 for a click.
constexpr float kUnseen = 1.0F / 3;
// Popularity multiplies a reader's activity, which factors can say and biases cannot.
constexpr float kBiasStiffness = 100;
constexpr float kReaderDamping = 0.5F;
constexpr float kItemDamping = 0.25F;

constexpr float kLeastRegularization = 0.45F;
constexpr float kRegularizationStep = 1.5F;
// Overfitting can make the first levels fall before they rise.
constexpr int kLeastLevels = 4;
constexpr int kMostLevels = 8;

// Damps busy readers and hit stories, which would otherwise take all the factors.
std::vector<float> WeighByCount(const Side& turn, size_t rows, float damping) {
  std::vector<float> weights(rows);
  double total = 0;
  for (const uint32_t row : turn.side.trained) {
    const auto count = static_cast<float>(turn.rows.CountOf(row));
    weights[row] = std::pow(count + 2, -damping);
    total += weights[row] * count;
  }
  const auto scale = static_cast<float>(static_cast<double>(turn.rows.file().size()) / total);
  for (float& weight : weights) weight *= scale;
  return weights;
}

// Chance alone makes patterns about as strong as the root of a typical click's reader's count, plus
// that of its item's.
float RootOfTypicalCount(const Side& turn) {
  double squares = 0;
  for (const uint32_t row : turn.side.trained) squares += std::pow(turn.rows.CountOf(row), 2);
  return static_cast<float>(std::sqrt(squares / static_cast<double>(turn.rows.file().size())));
}

class WholeDataFit {
 public:
  WholeDataFit(const FactorTask& task, const Side& readers, const Side& items)
      : task_(task),
        readers_{readers, PriorFit(readers.side),
                 WeighByCount(readers, task.data.reader_ids.size(), kReaderDamping)},
        items_{items, PriorFit(items.side),
               WeighByCount(items, task.data.items.size(), kItemDamping)},

        unit_ridge_(0.45F * (RootOfTypicalCount(readers) + RootOfTypicalCount(items))) {}

  void Pass(float regularization, const HeldBack* held_back) {
    TakeTurn(readers_, items_, regularization * unit_ridge_, held_back);
    TakeTurn(items_, readers_, regularization * unit_ridge_, held_back);
  }

  WholeDataWeights Finish(float regularization) && {
    readers_.prior.Improve();
    items_.prior.Improve();
    double inverses = 0;
    for (const uint32_t row : readers_.turn.side.trained) inverses += 1 / readers_.weights[row];
    const float ridge = regularization * unit_ridge_ * static_cast<float>(inverses) /
                        static_cast<float>(readers_.turn.side.trained.size());
    return {kUnseen, ridge, kBiasStiffness * ridge, std::move(items_.weights)};
  }

 private:
  struct Player {
    const Side& turn;
    PriorFit prior;
    // A pair's term is weighed by the reader's times the item's.
    std::vector<float> weights;
  };

  void TakeTurn(Player& own, const Player& other, float ridge, const HeldBack* held_back) {
    const Side& turn = own.turn;
    const size_t width = turn.side.vectors.width();
    const size_t bias = 1 - turn.side.ones;
    const VectorTable gram = turn.other.Gram(task_.options.threads, other.weights, kUnseen);
    const float from_clicks =
        1 + turn.MeanCount() / (kUnseen * static_cast<float>(turn.other.trained.size()));
    std::vector<const float*> gram_rows(task_.columns());
    std::vector<Workbench> benches(task_.options.threads);
    for (size_t k = 0; k < task_.columns(); ++k) {
      gram_rows[k] = gram[k];
      const float curvature = ridge * (k == bias ? kBiasStiffness : 1) + gram[k][k] * from_clicks;
      for (Workbench& bench : benches) bench.freedom[k] = k == turn.side.ones ? 0 : 1 / curvature;
    }
    turn.rows.ForEach(task_.options.threads, [&](int thread, std::span<const Row> rows) {
      Workbench& bench = benches[thread];
      bench.Gather(turn, rows);
      for (size_t i = 0; i < rows.size(); ++i) {
        const bool counts = !held_back || !held_back->Has(rows[i]);
        bench.curvatures[i] = counts ? other.weights[rows[i].*turn.other_key] : 0;
        // The Gram matrix has counted the pair once already, as a zero.
        bench.slopes[i] = bench.curvatures[i] * (1 + kUnseen - bench.scores[i]);
      }
      const uint32_t row = rows[0].*turn.key;
      std::fill_n(bench.ridge, width, ridge / own.weights[row]);
      if (turn.side.features) {
        std::fill_n(bench.pull, width, 0);
        turn.side.AddPrior(row, bench.ridge[0], bench.pull);
        bench.pull[bias] *= kBiasStiffness;
      }
      bench.ridge[bias] *= kBiasStiffness;
      bench.Solve(gram_rows, width, kSteps, turn.side.vectors[row]);
    });
    if (turn.side.features) own.prior.Improve();
  }

  const FactorTask& task_;
  Player readers_;
  Player items_;
  float unit_ridge_;
};

// Tightens the regularization while held-back clicks do not clearly suffer. Leaves the items as
// they were at the best level, which it returns.
float Search(const FactorTask& task, const GroupedRows& by_item, WholeDataFit& fit,
             Factors& factors) {
  const HeldBack held_back(task);
  if (held_back.is_too_small()) return 1;
  const HeldBackLists lists(task, held_back, by_item);
  std::vector<double> merits;
  size_t best = 0;
  VectorTable best_items;
  const auto at = [](double level) {
    return static_cast<float>(kLeastRegularization * std::pow(kRegularizationStep, level));
  };
  for (int level = 0; level < kMostLevels; ++level) {
    for (int pass = 0; pass < 2; ++pass) fit.Pass(at(level), &held_back);
    merits.push_back(lists.Ndcg(factors));
    task.options.progress({level + 1, kMostLevels,
                           absl::StrFormat("trial of --regularization %.2g, held-back nDCG %.3f",
                                           at(level), merits.back())});
    if (level + 1 >= kLeastLevels && merits.back() < 0.96 * merits[best]) break;
    if (level > 0 && merits.back() <= merits[best]) continue;
    best = level;
    best_items = factors.items.vectors;
  }
  factors.items.vectors = std::move(best_items);
  if (best == 0 || best + 1 == merits.size()) return at(static_cast<double>(best));
  // The top of a parabola through the best level and its neighbours.
  const double rise = merits[best] - merits[best - 1];
  const double fall = merits[best] - merits[best + 1];
  return at(static_cast<double>(best) + (rise - fall) / (rise + fall) / 2);
}

}  // namespace

void FitWholeData(const FactorTask& task, const Side& readers, const Side& items,
                  Factors& factors) {
  Random random(task.options.seed);
  factors.items.Scatter(task.columns(), 0.1F, random);
  WholeDataFit fit(task, readers, items);
  const bool searches = task.options.regularization == 0;
  const float regularization =
      searches ? Search(task, items.rows, fit, factors) : task.regularization();
  const int usual = searches ? kPassesAfterSearch : kPasses;
  const int passes = task.options.passes > 0 ? task.options.passes : usual;
  for (int pass = 1; pass <= passes; ++pass) {
    fit.Pass(regularization, nullptr);
    task.options.progress({pass, passes, absl::StrFormat("--regularization %.2g", regularization)});
  }
  factors.whole_data = std::move(fit).Finish(regularization);
}

}  // namespace lede
