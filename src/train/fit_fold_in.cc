#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "train/factors.h"
#include "trained/fold_in.h"

namespace lede {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr size_t kSampleReaders = 2000;

// Less the first column, which is the reader's 1 or the item's bias.
VectorXd OwnPart(const FactorTask& task, const float* vector) {
  return Eigen::VectorXf::Map(vector + 1, static_cast<int>(task.factors) + 1).cast<double>();
}

void Store(const MatrixXd& matrix, google::protobuf::RepeatedField<float>* field) {
  field->Clear();
  for (const double value : matrix.transpose().reshaped()) field->Add(static_cast<float>(value));
}

// Of a symmetric matrix, with a ridge relative to its size.
MatrixXd Inverse(const MatrixXd& matrix, double ridge) {
  const MatrixXd identity = MatrixXd::Identity(matrix.rows(), matrix.cols());
  return (matrix + (ridge * matrix.diagonal().mean() + 1e-12) * identity).llt().solve(identity);
}

// The sum of vector * vector' over trained items, in the columns of a reader's own part and bias.
MatrixXd ItemMoments(const FactorTask& task, const FactorSide& items,
                     std::span<const float> weights = {}) {
  const auto columns = static_cast<int>(task.own_columns());
  const VectorTable gram = items.Gram(task.options.threads, weights, 1);
  MatrixXd moments(columns, columns);
  for (int k = 0; k < columns; ++k) {
    moments.col(k) = Eigen::VectorXf::Map(gram[k], columns).cast<double>();
  }
  return moments;
}

// For whole-data least squares, the rule is the trainer's own step for a typical reader.
v1::FoldIn ExactRule(const FactorTask& task, const Factors& factors) {
  const auto& [unseen, ridge, bias_ridge, weights] = *factors.whole_data;
  const auto width = static_cast<int>(task.factors) + 1;
  const MatrixXd moments = unseen * ItemMoments(task, factors.items, weights);

  VectorXd ridges = VectorXd::Constant(width, ridge);
  ridges[0] = bias_ridge;
  const MatrixXd covariance =
      Inverse(moments.bottomRightCorner(width, width) + MatrixXd(ridges.asDiagonal()), 0);
  const VectorXd mean = OwnPart(task, factors.readers.prior[0]);
  VectorXd pull = -moments.col(0).tail(width);
  if (factors.readers.features) pull += ridges.cwiseProduct(mean);
  v1::FoldIn fold;
  fold.set_precision(1);
  fold.set_target(1 + unseen);
  Store(covariance, fold.mutable_covariance());
  Store(covariance * pull - mean, fold.mutable_offset());
  Store(MatrixXd::Identity(width, width), fold.mutable_correction());
  for (const uint32_t item : factors.items.trained) fold.add_item_weights(weights[item]);
  return fold;
}

struct Sample {
  std::vector<std::vector<const float*>> histories;
  // A column for each reader: their prior, and how far from it they were trained to.
  Eigen::MatrixXf priors;
  MatrixXd gaps;
  // Of the items in the histories.
  std::vector<float> scores;
};

Sample DrawSample(const FactorTask& task, const Factors& factors) {
  const FactorSide& readers = factors.readers;
  const auto count = static_cast<int>(std::min(kSampleReaders, readers.trained.size()));
  const auto width = static_cast<int>(task.factors) + 1;
  Sample sample{{}, Eigen::MatrixXf(width, count), MatrixXd(width, count)};
  for (int i = 0; i < count; ++i) {
    const uint32_t reader = readers.trained[i * readers.trained.size() / count];
    float prior[kMaxVectorWidth] = {};
    readers.AddPrior(reader, 1, prior);
    sample.priors.col(i) = OwnPart(task, prior).cast<float>();
    sample.gaps.col(i) = OwnPart(task, readers.vectors[reader]) - OwnPart(task, prior);
    std::vector<const float*>& history = sample.histories.emplace_back();
    const std::vector<Row> rows = task.by_reader.RowsOf(reader);
    for (auto row = rows.rbegin(); row != rows.rend() && history.size() < kMaxFoldedItems; ++row) {
      const float* item = factors.items.vectors[row->item];
      if (row->value >= factors.mean_value && std::ranges::count(history, item) == 0) {
        history.push_back(item);
      }
    }
    sample.scores.resize(sample.scores.size() + history.size());
    DotEach(history, readers.vectors[reader], readers.vectors.width(),
            sample.scores.data() + (sample.scores.size() - history.size()));
  }
  return sample;
}

// Sets the correction by least squares, and returns the error that is left in scores.
double Correct(const Sample& sample, const MatrixXd& item_moments, v1::FoldIn& fold) {
  const auto width = static_cast<size_t>(sample.gaps.rows());
  Eigen::MatrixXf found(sample.gaps.rows(), sample.gaps.cols());
  for (int i = 0; i < found.cols(); ++i) {
    FindFoldInStep(fold, sample.histories[i], {}, {&sample.priors(0, i), width},
                   {&found(0, i), width});
  }
  const MatrixXd steps = found.cast<double>();
  const MatrixXd correction =
      MatrixXd(sample.gaps * steps.transpose()) * Inverse(steps * steps.transpose(), 1e-2);
  Store(correction, fold.mutable_correction());
  const MatrixXd errors = sample.gaps - correction * steps;
  return (item_moments * errors).cwiseProduct(errors).sum();
}

}  // namespace

v1::FoldIn FitFoldIn(const FactorTask& task, const Factors& factors) {
  if (factors.whole_data) return ExactRule(task, factors);
  const Sample sample = DrawSample(task, factors);
  const Eigen::Index width = sample.gaps.rows();
  const MatrixXd covariance =
      sample.gaps * sample.gaps.transpose() / static_cast<double>(sample.gaps.cols());
  const MatrixXd moments = ItemMoments(task, factors.items).bottomRightCorner(width, width) /
                           static_cast<double>(factors.items.trained.size());
  // How much readers differ on one item's score, which gives the scale of what is tried.
  const double variance = covariance.cwiseProduct(moments).sum() + 1e-6;
  const double typical =
      Eigen::VectorXf::Map(sample.scores.data(), std::ssize(sample.scores)).sum() /
      static_cast<double>(sample.scores.size() + 1);
  v1::FoldIn fold;
  Store(covariance, fold.mutable_covariance());
  Store(VectorXd::Zero(width), fold.mutable_offset());
  v1::FoldIn best;
  double least = HUGE_VAL;
  for (const double precision : {0.03, 0.3, 3.0}) {
    for (const double deviations : {0.0, 1.0, 3.0}) {
      fold.set_precision(static_cast<float>(precision / variance));
      fold.set_target(static_cast<float>(typical + deviations * std::sqrt(variance)));
      const double error = Correct(sample, moments, fold);
      if (error < least) best = fold;
      least = std::min(least, error);
    }
  }
  return best;
}

}  // namespace lede
