#include "model/block_fitter.h"

#include <Eigen/Eigenvalues>
#include <Eigen/LU>
#include <algorithm>
#include <bit>

#include "absl/container/btree_map.h"
#include "base/pace.h"
#include "model/projection.h"
#include "model/stored_arrays.h"

namespace lede {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr int kFirstFitSamples = 8;
constexpr int kMostFactorsToMultiply = 8;
// The mean squared length of features, about 1 when fitted, at which a whitening no longer suits.
constexpr double kTooLong = 9;
constexpr double kTooShort = 0.02;

struct ColumnUse {
  int count = 0;
  bool is_indicator = false;
  bool is_held = false;
};
using ColumnUses = absl::btree_map<uint64_t, ColumnUse>;

// The columns held so far, and common new ones. If there is no room, unused ones give way.
ColumnUses ChooseColumns(const stored::BlockFit& fit, size_t max_columns) {
  ColumnUses uses;
  for (const uint64_t column : fit.whitening().columns()) uses[column].is_held = true;
  for (const stored::Context& sample : fit.samples()) {
    VisitNamed(sample, [&](uint64_t column, float /*value*/, bool is_indicator) {
      ++uses[column].count;
      uses[column].is_indicator = is_indicator;
    });
    Pace();
  }
  const int common = std::max(4, fit.samples_size() / 200);
  std::vector<std::pair<uint64_t, ColumnUse>> ranked;
  std::copy_if(uses.begin(), uses.end(), std::back_inserter(ranked),
               [&](const auto& use) { return use.second.is_held || use.second.count >= common; });
  // A column that is held keeps its place against one that is only a little more common.
  const auto claim = [](const ColumnUse& use) { return use.count * (use.is_held ? 4 : 1); };
  std::stable_sort(ranked.begin(), ranked.end(),
                   [&](const auto& a, const auto& b) { return claim(a.second) > claim(b.second); });
  ranked.resize(std::min(ranked.size(), max_columns));
  return {ranked.begin(), ranked.end()};
}

// Pulls in values so far from the rest that they would set the scale alone.
void TrimOutliers(Eigen::Ref<VectorXd> values) {
  VectorXd sorted = values;
  const Index tail = std::max<Index>(1, values.size() / 100);
  std::nth_element(sorted.begin(), sorted.begin() + tail, sorted.end());
  const double low = sorted[tail];
  std::nth_element(sorted.begin(), sorted.end() - 1 - tail, sorted.end());
  const double high = sorted[sorted.size() - 1 - tail];
  values = values.cwiseMax(low - 3 * (high - low)).cwiseMin(high + 3 * (high - low));
}

struct Fit {
  VectorXd centre;
  MatrixXd transform;
  bool varies = false;
};

// `raw` has a row per sample. Indicators are only centred. Scaled, a rare value would weigh the
// most; decorrelated, a city would no longer start from its region.
Fit FitWhitening(const MatrixXd& raw, const std::vector<bool>& is_indicator, bool shares_scale) {
  const auto samples = static_cast<double>(raw.rows());
  const auto width = static_cast<double>(raw.cols());
  Fit fit{.centre = raw.colwise().mean()};
  MatrixXd scaled = raw.rowwise() - fit.centre.transpose();
  VectorXd scale = scaled.colwise().norm() / std::sqrt(samples);
  const double typical = scale.norm() / std::sqrt(width);
  constexpr double kLeastScale = 1e-30;
  for (Index i = 0; i < scale.size(); ++i) {
    const bool varies = scale[i] > kLeastScale + 1e-7 * std::abs(fit.centre[i]);
    fit.varies |= varies;
    if (is_indicator[i]) {
      scale[i] = 0.5;
    } else if (!varies) {
      scale[i] = std::max(std::abs(fit.centre[i]), shares_scale ? typical : 0);
      if (scale[i] < kLeastScale) scale[i] = 1;
    }
  }
  scaled *= scale.cwiseInverse().asDiagonal();
  Pace();
  const MatrixXd covariance = scaled.transpose() * scaled / samples;
  MatrixXd removed = covariance;
  for (Index i = 0; i < scale.size(); ++i) {
    if (!is_indicator[i]) continue;
    removed.row(i).setZero();
    removed.col(i).setZero();
    removed(i, i) = 1;
  }
  Pace();
  const Eigen::SelfAdjointEigenSolver<MatrixXd> spectrum(removed);
  Pace();
  // The ridge keeps directions that hardly vary from being blown up.
  const double ridge = 0.2 + width / samples;
  const VectorXd gains = (spectrum.eigenvalues().array() + ridge).rsqrt();
  const MatrixXd root =
      spectrum.eigenvectors() * gains.asDiagonal() * spectrum.eigenvectors().transpose();
  const double squared_length = (root * covariance).cwiseProduct(root).sum();
  fit.transform =
      root * scale.cwiseInverse().asDiagonal() / std::sqrt(std::max(squared_length, 1.0));
  return fit;
}

// A 1 wherever a new column (row) is an old column.
MatrixXd MatchColumns(const stored::Whitening& old, const stored::Whitening& next) {
  MatrixXd match = MatrixXd::Zero(next.centre_size(), old.centre_size());
  if (next.columns().empty() && match.rows() == match.cols()) match.setIdentity();
  for (int i = 0; i < next.columns_size(); ++i) {
    for (int j = 0; j < old.columns_size(); ++j) match(i, j) = next.columns(i) == old.columns(j);
  }
  return match;
}

}  // namespace

BlockFitter::BlockFitter(Block block, stored::BlockFit state)
    : block_(block),
      state_(std::move(state)),
      whitening_(std::make_shared<Whitening>(state_.whitening())) {}

std::optional<BasisChange> BlockFitter::Observe(const stored::Context& context, Micros now,
                                                size_t max_columns) {
  if (!AddSample(context, now)) return std::nullopt;
  const int samples = state_.samples_size();
  const bool needs_window = state_.settled() || block_ == kProjectedBlock;
  if (samples < (needs_window ? kWindowSamples : kFirstFitSamples) ||
      !std::has_single_bit(static_cast<unsigned>(samples))) {
    return std::nullopt;
  }
  std::optional<BasisChange> change = Refit(max_columns);
  if (samples == kWindowSamples) {
    state_.set_settled(true);
    state_.clear_samples();
  }
  return change;
}

std::optional<BasisChange> BlockFitter::Follow(const BlockFitter& factors) {
  const stored::Whitening& theirs = factors.state_.whitening();
  const int count = theirs.centre_size();
  const bool is_wanted = factors.state_.settled() && count <= kMostFactorsToMultiply;
  const int width = is_wanted ? count * (count + 1) / 2 : 0;
  const stored::Whitening& own = state_.whitening();
  if (width == own.centre_size() && (width == 0 || own.basis() == theirs.basis()))
    return std::nullopt;
  stored::Whitening next;
  next.mutable_centre()->Resize(width, 0);
  state_.mutable_whitening()->set_basis(theirs.basis());
  return Adopt(std::move(next), /*is_reset=*/false);
}

BasisChange BlockFitter::Restart(stored::BlockFit samples) {
  const int old_width = state_.whitening().centre_size();
  samples.mutable_whitening()->set_basis(state_.whitening().basis());
  state_ = std::move(samples);
  if (state_.samples().empty()) {
    Adopt({}, /*is_reset=*/true);
  } else {
    Refit(/*max_columns=*/0);
    state_.set_settled(true);
    state_.clear_samples();
  }
  const Eigen::MatrixXf nothing =
      Eigen::MatrixXf::Zero(state_.whitening().centre_size(), old_width);
  return {nothing, nothing};
}

bool BlockFitter::AddSample(const stored::Context& context, Micros now) {
  if (block_ == kFactorBlock) {
    if (context.factors().empty()) return false;
    const int width = state_.samples().empty() ? state_.whitening().centre_size()
                                               : state_.samples(0).factors_size();
    if (context.factors_size() != width) {
      state_.set_settled(false);
      state_.clear_samples();
    }
  } else if (context.feature_names().empty() &&
             (block_ == kProjectedBlock || context.attribute_names().empty())) {
    return false;
  }
  // Each reset doubles the span of a window, until it takes in whatever is moving.
  const int slowness = static_cast<int>(std::min(state_.resets(), 14U));
  state_.set_passed_over(state_.passed_over() + 1);
  const Micros spacing = 20 * kMillisecond << slowness;
  if (state_.settled() && state_.passed_over() < (uint64_t{256} << slowness) &&
      now - state_.last_sample_time() < spacing) {
    return false;
  }
  state_.set_passed_over(0);
  // Time not used is saved up for visits that come in bursts.
  state_.set_last_sample_time(
      std::clamp(state_.last_sample_time() + spacing, now - 256 * spacing, now));
  stored::Context& sample = *state_.add_samples();
  if (block_ == kFactorBlock) {
    *sample.mutable_factors() = context.factors();
  } else {
    sample = context;
    sample.clear_factors();
    sample.clear_shift();
  }
  return true;
}

std::optional<BasisChange> BlockFitter::Refit(size_t max_columns) {
  if (block_ == kProjectedBlock) {
    std::optional<stored::Whitening> projection = FitProjection(state_, max_columns);
    if (!projection) return std::nullopt;
    return Adopt(*std::move(projection), /*is_reset=*/true);
  }
  const stored::Whitening& old = state_.whitening();
  stored::Whitening next;
  std::vector<bool> is_indicator(state_.samples(0).factors_size());
  for (const auto& [column, use] : ChooseColumns(state_, max_columns)) {
    next.add_columns(column);
    is_indicator.push_back(use.is_indicator);
  }
  const auto width = static_cast<int>(is_indicator.size());
  if (width == 0) return std::nullopt;
  next.mutable_centre()->Resize(width, 0);

  MatrixXd raw(state_.samples_size(), width);
  const Whitening layout(next);
  Eigen::VectorXf row(width);
  for (int i = 0; i < state_.samples_size(); ++i) {
    layout.Extract(state_.samples(i), row.data());
    raw.row(i) = row.cast<double>();
  }
  for (int i = 0; i < width; ++i) {
    if (!is_indicator[i]) TrimOutliers(raw.col(i));
    Pace();
  }
  Fit fit = FitWhitening(raw, is_indicator, block_ == kFactorBlock);

  const Index old_width = old.centre_size();
  const MatrixXd match = MatchColumns(old, next);
  const VectorXd old_centre = Eigen::VectorXf::Map(old.centre().data(), old_width).cast<double>();
  const MatrixXd old_transform =
      Eigen::MatrixXf::Map(old.transform().data(), old_width, old_width).cast<double>();
  const VectorXd kept_centre = fit.centre + match * (old_centre - match.transpose() * fit.centre);
  const double squared_length =
      ((raw.rowwise() - kept_centre.transpose()) * (match * old_transform.transpose()))
          .squaredNorm() /
      static_cast<double>(raw.rows());
  const bool is_reset = match.isZero() || squared_length > kTooLong ||
                        (block_ == kFactorBlock && fit.varies && squared_length < kTooShort);
  if (state_.settled() && !is_reset) {
    if (match.rows() == match.cols() && match.isIdentity()) return std::nullopt;
    // Evidence can follow a change of scale exactly, but not a change of centre.
    fit.centre = kept_centre;
  }
  if (state_.settled() && is_reset && block_ == kNamedBlock) state_.set_resets(state_.resets() + 1);

  Store(fit.centre, next.mutable_centre());
  Store(fit.transform, next.mutable_transform());
  BasisChange change = Adopt(std::move(next), is_reset);
  if (!is_reset) {
    change.features = (fit.transform * match * old_transform.inverse()).cast<float>();
    change.weights =
        (old_transform * match.transpose() * fit.transform.inverse()).transpose().cast<float>();
  }
  return change;
}

BasisChange BlockFitter::Adopt(stored::Whitening next, bool is_reset) {
  const Eigen::MatrixXf nothing =
      Eigen::MatrixXf::Zero(next.centre_size(), state_.whitening().centre_size());
  next.set_basis(state_.whitening().basis() + is_reset);
  *state_.mutable_whitening() = next;
  whitening_ = std::make_shared<Whitening>(std::move(next));
  return {nothing, nothing};
}

}  // namespace lede
