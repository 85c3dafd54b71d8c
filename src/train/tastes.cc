#include "train/tastes.h"

#include <algorithm>
#include <cmath>

#include "absl/container/flat_hash_map.h"
#include "lede/random.h"

namespace lede {
namespace {

constexpr Eigen::Index kTasteCount = 16;
constexpr double kRoughTolerance = 0.02;
constexpr uint32_t kUnitsOfAnonymous = 64;
// A column that fewer readers have than this gets less than half its weight.
constexpr double kRidgeReaders = 20;
constexpr double kLeastRidge = 1e-3;
// In standard errors.
constexpr double kLeastAgreement = 3;

double Ridge(const Dataset& data, const Residuals& residuals, const TrainOptions& options) {
  double readers = 0;
  for (uint32_t reader = 0; reader < data.reader_ids.size(); ++reader) {
    const float rows = residuals.reader_rows()[reader];
    readers += data.reader_ids[reader].empty() ? rows : std::min(rows, 1.0F);
  }
  if (data.responses == Responses::kImpressions) {
    readers = std::min(readers, 1 + residuals.mean() * residuals.reader_rows().sum());
  }
  return (options.regularization > 0 ? options.regularization : 1) *
         (kLeastRidge + kRidgeReaders / readers);
}

Eigen::Index CountPredictable(const Tastes& tastes, const RowMatrix& predicted) {
  Eigen::ArrayXd sums = Eigen::ArrayXd::Zero(predicted.cols());
  Eigen::ArrayXd squares = sums;
  for (Eigen::Index i = 0; i < tastes.sums.rows(); ++i) {
    if (!tastes.units[i].is_check) continue;
    const auto agreement =
        (tastes.sums.row(i).array() * predicted.row(tastes.units[i].reader).array()).cast<double>();
    sums += agreement;
    squares += agreement.square();
  }
  return (sums > kLeastAgreement * squares.sqrt()).count();
}

}  // namespace

Directions PredictiveDirections(const Dataset& data, const ReaderColumns& columns,
                                const Residuals& residuals, Eigen::Index count, double tolerance,
                                const TrainOptions& options, PassCounter& passes) {
  const auto ridge = static_cast<float>(Ridge(data, residuals, options));
  const auto multiply = [&](const RowMatrix& directions) {
    const RowMatrix projected = columns.Project(directions);
    RowMatrix both(projected.rows(), 2 * projected.cols());
    both << residuals.SumOverPairs(projected), columns.shares().asDiagonal() * projected;
    both = columns.Gather(both);
    passes.Count();
    return DirectionProblem::Products{both.leftCols(directions.cols()),
                                      both.rightCols(directions.cols()) + ridge * directions};
  };
  return TopDirections({multiply, columns.variances().array() + ridge, tolerance}, count,
                       options.seed);
}

Tastes FindTastes(const Dataset& data, const RowFilter& filter, const TrainOptions& options,
                  PassCounter& passes) {
  const auto unit_of = [&data](const Row& row) {
    const bool is_anonymous = data.reader_ids[row.reader].empty();
    return uint64_t{row.reader} * kUnitsOfAnonymous +
           (is_anonymous ? Random(row.number).Below(kUnitsOfAnonymous) : 0);
  };
  const auto is_check = [&](const Row& row) {
    return Random(options.seed, unit_of(row)).Below(4) == 0;
  };
  const Residuals residuals(
      data, [&](const Row& row) { return !is_check(row) && (!filter || filter(row)); },
      options.threads);
  if (residuals.reader_rows().isZero()) return {};
  const ReaderColumns columns(data.reader_features, residuals.reader_rows(), options.threads);
  const RowMatrix predicted = columns.Project(
      PredictiveDirections(data, columns, residuals, kTasteCount, kRoughTolerance, options, passes)
          .vectors);
  RowMatrix of_item = residuals.SumByItem(predicted);
  for (auto column : of_item.colwise()) column.normalize();

  Tastes tastes;
  const Eigen::Index width = of_item.cols();
  std::vector<float> sums;
  absl::flat_hash_map<uint64_t, size_t> places;
  data.rows.ForEach(filter, [&](const Row& row) {
    if (!residuals.Counts(row)) return;
    const auto [place, is_new] = places.try_emplace(unit_of(row), places.size());
    if (is_new) {
      tastes.units.push_back({row.reader, is_check(row)});
      sums.resize(sums.size() + width);
    }
    ++tastes.units[place->second].rows;
    Eigen::RowVectorXf::Map(&sums[place->second * width], width) +=
        residuals.Of(row) * of_item.row(row.item);
  });
  tastes.sums = RowMatrix::Map(sums.data(), std::ssize(tastes.units), width);
  Eigen::VectorXf rows(tastes.sums.rows());
  std::ranges::transform(tastes.units, rows.data(), &Tastes::Unit::rows);
  const Eigen::RowVectorXf mean = tastes.sums.colwise().sum() / rows.sum();
  tastes.sums -= rows.lazyProduct(mean);
  tastes.predictable = CountPredictable(tastes, predicted);
  return tastes;
}

}  // namespace lede
