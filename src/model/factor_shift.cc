#include "model/factor_shift.h"

#include <algorithm>

namespace lede {
namespace {

constexpr size_t kRivals = 10;
// The share of the variance among readers that is taken to be unknown of one who has factors.
constexpr float kDoubtOfSupplied = 0.25F;

}  // namespace

bool ShiftFactors(const Ledgers& ledgers, const FeatureSpace& space, const Features& visit,
                  ItemKey clicked, const Activity& activity, stored::FactorShift& shift) {
  using Vector = Eigen::Matrix<float, Eigen::Dynamic, 1, 0, 256>;
  const Whitening& block = *space.blocks[kFactorBlock];
  const auto width = static_cast<Eigen::Index>(block.width());
  const Ledger* chosen = ledgers.Find(clicked);
  if (width == 0 || !chosen || !chosen->model) return false;

  // The mean and spread of the items' weights, each by its chance of being the one clicked.
  const auto features = Eigen::VectorXf::Map(visit.values.data(), std::ssize(visit.values));
  float total = 0;
  float squares = 0;
  Vector mean = Vector::Zero(width);
  const auto add = [&](const Ledger& ledger) {
    const Eigen::VectorXf& weights = ledger.model->evidence().posterior().mean;
    const float odds =
        std::exp(std::min(weights[0] + weights.tail(features.size()).dot(features), 16.0F));
    total += odds;
    mean += odds * weights.segment(1, width);
    squares += odds * weights.segment(1, width).squaredNorm();
  };
  add(*chosen);
  activity.VisitShown(kRivals, [&](ShortKey item, int /*shown*/) {
    const Ledger* rival = ledgers.Find(item);
    if (rival && rival != chosen && rival->model) add(*rival);
  });
  if (!(total > 0)) return false;
  mean /= total;
  const float spread = std::max(squares / total - mean.squaredNorm(), 0.0F);

  if (!block.Fits(shift)) {
    shift.set_steps(std::string(width, 0));
    shift.set_basis(block.stored().basis());
    shift.clear_clicks();
  }
  shift.set_clicks(std::min(shift.clicks() + 1, 100U));
  const auto count = static_cast<float>(width);
  const float doubt = (visit.has_own_factors ? kDoubtOfSupplied : 1) / count;
  const float gain = 1 / (1 / doubt + static_cast<float>(shift.clicks()) * spread / count);
  const Vector step = (chosen->model->evidence().posterior().mean.segment(1, width) - mean) *
                      (gain / block.shift_unit());
  for (Eigen::Index i = 0; i < width; ++i) {
    char& steps = (*shift.mutable_steps())[i];
    steps = static_cast<char>(std::lrint(
        std::clamp(static_cast<float>(static_cast<int8_t>(steps)) + step[i], -127.0F, 127.0F)));
  }
  return true;
}

}  // namespace lede
