#include "train/projected_items.h"

#include <algorithm>
#include <cmath>

#include "base/logistic.h"
#include "train/prior_fit.h"

namespace lede {
namespace {

using Eigen::Index;

// How many clicks or ratings the average item counts for in each one's bias.
constexpr double kPriorResponses = 2;
constexpr int kBiasPasses = 3;
constexpr int kPriorPasses = 10;

// One Newton step from 0, shrunk by as much as the items' spread in each direction is noise. The
// readers' vectors are centred.
RowMatrix FitVectors(const Residuals& residuals, const RowMatrix& readers,
                     const Eigen::ArrayXf& variances) {
  const std::vector<Residuals::Item>& items = residuals.items();
  RowMatrix vectors = residuals.SumByItem(readers);
  Eigen::ArrayXd information = Eigen::ArrayXd::Zero(vectors.rows());
  for (Index i = 0; i < vectors.rows(); ++i) {
    if (items[i].rows == 0) continue;
    const double variance = residuals.VarianceAt(residuals.Smoothed(items[i], kPriorResponses));
    vectors.row(i) /= items[i].scale * static_cast<float>(residuals.dispersion());
    information[i] = items[i].rows * variance / std::pow(residuals.dispersion(), 2);
  }
  for (Index k = 0; k < vectors.cols(); ++k) {
    const Eigen::ArrayXd own = information * std::max(variances[k], 1e-20F);
    const Eigen::ArrayXd slopes = vectors.col(k).cast<double>();
    const double excess = (own > 0).select(slopes.square() / own - 1, 0).sum();
    const double spread = variances[k] > 1e-12F ? std::max(excess, 0.0) / own.sum() : 0;
    vectors.col(k) = (slopes * spread / (1 + own * spread)).cast<float>();
  }
  return vectors;
}

// Makes each item's predicted clicks those that it had.
void MatchClicks(const Residuals& residuals, const RowMatrix& readers, const RowMatrix& vectors,
                 Eigen::VectorXf& biases) {
  const Eigen::VectorXf start = biases;
  for (int pass = 0; pass < kBiasPasses; ++pass) {
    Eigen::ArrayXd slopes = kPriorResponses * (start - biases).cast<double>();
    Eigen::ArrayXd curvatures = Eigen::ArrayXd::Constant(biases.size(), kPriorResponses);
    residuals.by_reader().file().ForEach({}, [&](const Row& row) {
      const double chance =
          Sigmoid(biases[row.item] + vectors.row(row.item).dot(readers.row(row.reader)));
      slopes[row.item] += row.value - chance;
      curvatures[row.item] += chance * (1 - chance);
    });
    biases.array() += (slopes / curvatures).max(-1).min(1).cast<float>();
  }
}

void WriteItems(const Dataset& data, const Residuals& residuals, const RowMatrix& rows,
                v1::TrainedModel& model) {
  FactorSide side(rows.rows(), rows.cols(), 0, &data.item_features);
  for (uint32_t item = 0; item < rows.rows(); ++item) {
    if (residuals.items()[item].rows == 0) continue;
    model.add_item_ids(data.items[item].id());
    Append(rows.row(item), *model.mutable_item_vectors());
    side.trained.push_back(item);
    std::ranges::copy(rows.row(item), side.vectors[item]);
  }
  PriorFit fit(side);
  for (int pass = 0; pass < kPriorPasses; ++pass) fit.Improve();
  WritePrior(side, 0, rows.cols(), *model.mutable_item_prior());
}

}  // namespace

void AddProjectedItems(const Dataset& data, const Residuals& residuals, const RowMatrix& readers,
                       v1::TrainedModel& model) {
  const Eigen::VectorXf shares = residuals.reader_rows() / residuals.reader_rows().sum();
  const Eigen::RowVectorXf mean = (shares.asDiagonal() * readers).colwise().sum();
  const RowMatrix centred = readers.rowwise() - mean;
  const Eigen::ArrayXf variances = (shares.asDiagonal() * centred.cwiseAbs2()).colwise().sum();
  const RowMatrix vectors = FitVectors(residuals, centred, variances);

  Eigen::VectorXf biases(vectors.rows());
  for (Index i = 0; i < biases.size(); ++i) {
    const Residuals::Item& item = residuals.items()[i];
    double bias = residuals.Smoothed(item, kPriorResponses);
    if (data.responses == Responses::kImpressions) bias = Logit(std::clamp(bias, 1e-9, 1 - 1e-9));
    if (data.responses == Responses::kClicks) {
      bias = std::log1p(item.rows) - vectors.row(i).cwiseAbs2().dot(variances.matrix()) / 2;
    }
    biases[i] = static_cast<float>(bias) - vectors.row(i).dot(mean);
  }
  model.set_scores_are_ratings(data.responses == Responses::kRatings);
  model.set_scores_are_log_odds(data.responses == Responses::kImpressions);
  if (model.scores_are_log_odds()) MatchClicks(residuals, readers, vectors, biases);

  RowMatrix rows(vectors.rows(), 1 + vectors.cols());
  rows << biases, vectors;
  WriteItems(data, residuals, rows, model);
}

}  // namespace lede
