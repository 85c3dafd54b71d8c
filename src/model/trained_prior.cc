#include "model/trained_prior.h"

#include <Eigen/LU>
#include <algorithm>

#include "base/pace.h"
#include "model/stored_arrays.h"

namespace lede {
namespace {

using Eigen::Index;
using Eigen::MatrixXf;
using Eigen::VectorXf;

constexpr double kItemsToScaleBy = 1000;
// In log-odds: the spread that scores of unknown units are taken to have, and the most for any.
constexpr std::array<double, Trust::kPartCount> kUsualSpread = {0.25, 0.5};
constexpr double kMostSpread = 1.5;
// No item starts further out than this many spreads.
constexpr float kMostStray = 4;

constexpr size_t kMostSharedUsers = 4096;
constexpr Index kLeastUsersPerFactor = 8;

constexpr int kMostBridges = 3;

MatrixXf Inverse(const MatrixXf& matrix) { return matrix.inverse(); }

MatrixXf TransformOf(const Whitening& factors) {
  const auto width = static_cast<Index>(factors.width());
  return Load(factors.stored().transform()).reshaped(width, width);
}

void EncodeUser(const TrainedModel& model, uint32_t row, const Whitening& factors, float* encoded) {
  stored::Context context;
  context.mutable_factors()->Resize(static_cast<int>(model.width()), 0);
  model.ReaderVector({.row = row}, {context.mutable_factors()->mutable_data(), model.width()});
  factors.Encode(context, encoded);
}

// The matrix that best turns each column of `from` into that of `to`.
MatrixXf Regress(const MatrixXf& to, const MatrixXf& from) {
  MatrixXf squares = from * from.transpose();
  squares.diagonal().array() += 1e-3F * squares.diagonal().mean() + 1e-6F;
  Pace();
  return MatrixXf(to * from.transpose()) * Inverse(squares);
}

}  // namespace

TrainedItems::TrainedItems(const TrainedModel& model, const Whitening& factors) : model_(&model) {
  const auto width = static_cast<Index>(model.width());
  restate_ = MatrixXf::Identity(width + 1, width + 1);
  restate_.row(0).tail(width) = Load(factors.stored().centre());
  restate_.bottomRightCorner(width, width) = Inverse(TransformOf(factors)).transpose();
}

std::vector<float> TrainedItems::Of(const v1::Item& item) const {
  VectorXf raw(restate_.cols());
  if (!model_->ItemVector(item, {raw.data(), static_cast<size_t>(raw.size())})) return {};
  const VectorXf restated = restate_ * raw;
  if (!std::isfinite(restated.squaredNorm())) return {};
  return {restated.begin(), restated.end()};
}

Trust::Trust(std::span<const double> stored) { std::ranges::copy(stored, numbers_.begin()); }

void Trust::Save(google::protobuf::RepeatedField<double>& stored) const {
  stored.Add(numbers_.begin(), numbers_.end());
}

void Trust::Restart(bool is_log_odds, bool is_like_last) {
  std::fill(numbers_.begin() + (is_like_last ? kPartCount : 0), numbers_.end(), 0);
  numbers_[kIsLogOdds] = is_log_odds;
}

bool Trust::Observe(std::span<const float> item) {
  if (item.empty() || numbers_[kItems] >= kItemsToScaleBy) return false;
  const auto weights = VectorXf::Map(item.data() + 1, std::ssize(item) - 1);
  ++numbers_[kItems];
  numbers_[kBiases] += item[0];
  numbers_[kSquaredBiases] += std::pow<double>(item[0], 2);
  // Each whitened factor has a variance of 1 over their number.
  numbers_[kSquaredWeights] += weights.squaredNorm() / static_cast<double>(weights.size());
  return true;
}

double Trust::SpreadOf(Part part) const {
  const double items = std::max(numbers_[kItems], 1.0);
  const double of_factors = numbers_[kSquaredWeights] / items;
  const double of_biases =
      numbers_[kSquaredBiases] / items - std::pow(numbers_[kBiases] / items, 2);
  // Biases that hardly differ are not to be blown up.
  return std::sqrt(
      std::max(part == kBias ? std::max(of_biases, of_factors / 4) : of_factors, 1e-20));
}

void Trust::AddPart(Part part, float weight, std::span<const float> item, float* weights) const {
  if (item.empty()) return;
  const auto spread = static_cast<float>(SpreadOf(part));
  if (part == kBias) {
    const auto mean = static_cast<float>(numbers_[kBiases] / std::max(numbers_[kItems], 1.0));
    weights[0] += weight * std::clamp((item[0] - mean) / spread, -kMostStray, kMostStray);
    return;
  }
  const auto own = VectorXf::Map(item.data() + 1, std::ssize(item) - 1);
  const float own_spread = own.norm() / std::sqrt(static_cast<float>(own.size()));
  VectorXf::Map(weights + 1, own.size()) +=
      weight / std::max(spread, own_spread / kMostStray) * own;
}

void Trust::AddTo(std::span<const float> item, float* weights) const {
  if (item.empty()) return;
  for (const Part part : {kBias, kFactors}) {
    const double start =
        numbers_[kIsLogOdds] != 0 ? std::min(SpreadOf(part), kMostSpread) : kUsualSpread[part];
    AddPart(part, static_cast<float>(start + numbers_[part]), item, weights);
  }
}

stored::BlockFit SampleOf(const TrainedModel& model) {
  stored::BlockFit fit;
  for (int i = 0; i < BlockFitter::kWindowSamples; ++i) {
    auto& factors = *fit.add_samples()->mutable_factors();
    factors.Resize(static_cast<int>(model.width()), 0);
    model.SampleVector(i, {factors.mutable_data(), model.width()});
  }
  return fit;
}

SharedUsers::SharedUsers(const TrainedModel& old_model, const Whitening& old_factors,
                         const TrainedModel& model, const Whitening& factors)
    : before_(old_factors.width(), kMostSharedUsers), after_(factors.width(), kMostSharedUsers) {
  Index users = 0;
  const size_t stride = model.user_count() / (4 * kMostSharedUsers) + 1;
  for (size_t row = 0; row < model.user_count() && users < after_.cols(); row += stride) {
    const std::optional<uint32_t> old_row = old_model.FindUser(model.UserAt(row));
    if (!old_row) continue;
    EncodeUser(old_model, *old_row, old_factors, before_.col(users).data());
    EncodeUser(model, row, factors, after_.col(users++).data());
    Pace();
  }
  before_.conservativeResize(Eigen::NoChange, users);
  after_.conservativeResize(Eigen::NoChange, users);
}

bool SharedUsers::are_enough() const {
  return after_.cols() >= kLeastUsersPerFactor * std::max(before_.rows(), after_.rows());
}

void SharedUsers::Relate(Block block, BasisChange& change) const {
  if (change.features.size() == 0) return;
  const auto centred = [&](const MatrixXf& factors, Index width) {
    MatrixXf values = block == kFactorBlock ? factors : MatrixXf(width, factors.cols());
    for (Index user = 0; block == kProductBlock && user < values.cols(); ++user) {
      MultiplyPairs({factors.col(user).data(), static_cast<size_t>(factors.rows())},
                    {values.col(user).data(), static_cast<size_t>(width)});
    }
    values.colwise() -= VectorXf(values.rowwise().mean());
    return values;
  };
  const MatrixXf before = centred(before_, change.features.cols());
  const MatrixXf after = centred(after_, change.features.rows());
  change = {Regress(after, before), Regress(before, after).transpose(), /*keeps_variances=*/true};
}

void FactorBridges::Extend(uint32_t old_version, const Whitening& old_factors,
                           const Whitening& factors, const MatrixXf& features) {
  const MatrixXf slopes =
      MatrixXf(Inverse(TransformOf(factors)) * features) * TransformOf(old_factors);
  const VectorXf offset =
      Load(factors.stored().centre()) - slopes * Load(old_factors.stored().centre());
  MatrixXf same = MatrixXf::Zero(slopes.cols(), 1 + slopes.cols());
  same.rightCols(slopes.cols()).setIdentity();
  bridges_.Add()->set_trained_version(old_version);
  Store(same, bridges_.rbegin()->mutable_matrix());
  if (bridges_.size() > kMostBridges) bridges_.DeleteSubrange(0, 1);
  for (stored::FactorBridge& bridge : bridges_) {
    MatrixXf onward =
        slopes * MatrixXf(Load(bridge.matrix()).reshaped(slopes.cols(), Eigen::AutoSize));
    onward.col(0) += offset;
    Store(onward, bridge.mutable_matrix());
  }
}

void FactorBridges::Cross(stored::Context& context) const {
  const auto bridge = std::find_if(bridges_.rbegin(), bridges_.rend(), [&](const auto& each) {
    return each.trained_version() == context.trained_version();
  });
  context.clear_shift();
  if (bridge == bridges_.rend() || context.factors().empty()) return context.clear_factors();
  const Index width = context.factors_size();
  const auto matrix =
      MatrixXf::Map(bridge->matrix().data(), bridge->matrix_size() / (1 + width), 1 + width);
  Store(VectorXf(matrix.col(0) + matrix.rightCols(width) * Load(context.factors())),
        context.mutable_factors());
}

}  // namespace lede
