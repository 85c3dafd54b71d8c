#include "model/effects_fit.h"

#include <Eigen/Cholesky>

#include "base/pace.h"

namespace lede {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

// Within a family, the steps from level to level have a normal prior, and a part in common.
struct Shape {
  int zero_level;  // The one whose effect is fixed at 0, or with -1 a ring of levels around 0.
  double step;
  double common_deviation;
  double own_deviation;
};
constexpr std::array<Shape, kFamilyCount> kShapes = {{
    {0, 0, 0.15, 0.2},                          // kSlot
    {0, -0.03, 0.06, 0.035},                    // kAge
    {-1, 0, 0, 0.08},                           // kHourOfDay
    {0, 0, 0.15, 0.1},                          // kShown
    {0, 0, 0, 1.5},                             // kReadBefore
    {-Standing::kLeastTaste, 0.08, 0.1, 0.05},  // kTaste
}};

// Families are fitted side by side, so each would otherwise explain all that they have in common.
constexpr double kDamping = 0.7;

int SizeOf(int family) { return kFirstLevel[family + 1] - kFirstLevel[family]; }

MatrixXd PriorPrecision(int family) {
  const Shape& shape = kShapes[family];
  const int size = SizeOf(family);
  const int count = shape.zero_level < 0 ? size : size - 1;
  MatrixXd steps = MatrixXd::Zero(count, size);
  for (int step = 0; step < count; ++step) {
    steps(step, step) = -1;
    steps(step, (step + 1) % size) = 1;
  }
  MatrixXd covariance = MatrixXd::Constant(count, count, std::pow(shape.common_deviation, 2));
  covariance.diagonal().array() += std::pow(shape.own_deviation, 2);
  MatrixXd precision = steps.transpose() * covariance.llt().solve(steps);
  if (shape.zero_level < 0) {
    precision.diagonal().array() += 10;
  } else {
    precision(shape.zero_level, shape.zero_level) += 1e12;
  }
  return precision;
}

// Newton's equations for one family's levels and, last, the mean of all intercepts.
struct Equations {
  explicit Equations(int family)
      : first(kFirstLevel[family]),
        size(SizeOf(family)),
        slope(VectorXd::Zero(size + 1)),
        precision(MatrixXd::Zero(size + 1, size + 1)) {}

  // Adds an item, with its own intercept eliminated.
  void Add(const Specimen& item, const ItemModel::PerLevel& due) {
    const Evidence& evidence = item.model->evidence();
    const double information = evidence.information();
    const double surprise = evidence.clicks() - evidence.matured() * evidence.expected();
    const auto [total, pending] = item.Intercept();
    std::array<std::pair<int, double>, kLevelCount> used;
    size_t count = 0;
    for (int level = 0; level < size; ++level) {
      const double expected = due[first + level];
      if (expected <= 0) continue;
      const double own = expected * (1 - evidence.rate());
      slope[level] +=
          item.weight * (item.model->level_clicks()[first + level] - expected - own * pending);
      precision(level, level) += item.weight * own;
      precision(size, level) += item.weight * own * (1 - information / total);
      used[count++] = {level, own};
      for (const auto& [other, its] : std::span(used.data(), count)) {
        precision(level, other) -= item.weight * own * its / total;
      }
    }
    slope[size] += item.weight * (surprise - information * pending);
    precision(size, size) += item.weight * information * (1 - information / total);
  }

  int first;
  int size;
  VectorXd slope;
  MatrixXd precision;  // Only the lower triangle.
};

}  // namespace

Effects StartingEffects() {
  Effects effects = {};
  for (int family = 0; family < kFamilyCount; ++family) {
    for (int level = 0; level < SizeOf(family); ++level) {
      effects[kFirstLevel[family] + level] =
          static_cast<float>(kShapes[family].step * (level - kShapes[family].zero_level));
    }
  }
  return effects;
}

Effects FitEffectShifts(const Effects& effects, std::span<const Specimen> items,
                        const ClickStream& stream) {
  static const Effects start = StartingEffects();
  static const auto priors = [] {
    std::array<MatrixXd, kFamilyCount> all;
    for (int family = 0; family < kFamilyCount; ++family) all[family] = PriorPrecision(family);
    return all;
  }();
  std::vector<Equations> families;
  families.reserve(kFamilyCount);
  for (int family = 0; family < kFamilyCount; ++family) families.emplace_back(family);
  double information = 1;
  double expected = 1;
  for (const Specimen& item : items) {
    const Evidence& evidence = item.model->evidence();
    information += item.weight * evidence.information();
    expected += item.weight * evidence.matured() * evidence.expected();
    const ItemModel::PerLevel due = item.model->LevelsDue(stream, item.dates);
    for (Equations& equations : families) equations.Add(item, due);
    Pace();
  }
  Effects shifts = {};
  for (int family = 0; family < kFamilyCount; ++family) {
    auto& [first, size, slope, precision] = families[family];
    const Eigen::VectorXf departure =
        Eigen::VectorXf::Map(&effects[first], size) - Eigen::VectorXf::Map(&start[first], size);
    slope.head(size) -= priors[family] * departure.cast<double>();
    precision.topLeftCorner(size, size) += priors[family];
    precision(size, size) += 0.1;
    VectorXd step = kDamping * precision.llt().solve(slope).head(size);
    // The equations are in log-odds, which move more than the logarithm of a chance does.
    if (family == kSlot) step *= information / expected;
    step *= std::min(1.0, 0.7 / step.lpNorm<Eigen::Infinity>());
    if (step.allFinite()) Eigen::VectorXf::Map(&shifts[first], size) = step.cast<float>();
  }
  return shifts;
}

}  // namespace lede
