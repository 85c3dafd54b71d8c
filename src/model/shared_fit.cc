#include "model/shared_fit.h"

#include <Eigen/Cholesky>
#include <algorithm>

#include "base/logistic.h"
#include "base/pace.h"

namespace lede {
namespace {

using Eigen::Index;

// A variance's estimate is shrunk towards where it started, as if by this many resolved weights.
struct VarianceBelief {
  double start;
  double strength;
  double max;
};
constexpr VarianceBelief kInterceptVariance{0.4, 4, 4};
constexpr VarianceBelief kWeightVariance{0.3, 6, 400};

constexpr double kClicksToFitMean = 30;
// Of the difference between neighbouring slots' effects.
constexpr double kSlotStepVariance = 0.1;

// MacKay's update, which has the fixed point of EM and gets there far sooner.
class VarianceFit {
 public:
  // `squares` sums the squared distances from the prior mean of `count` posterior means, and
  // `resolved` the shares of their prior variance that the evidence removed.
  void Add(const WeightedEvidence& item, double squares, double resolved, double count) {
    const double share = resolved / count;
    squares_ += item.weight * squares;
    resolved_ += item.weight * resolved * (share + item.evidence->noise() * (1 - share));
  }

  float Estimate(VarianceBelief belief) const {
    return static_cast<float>(std::min(
        (squares_ + belief.strength * belief.start) / (resolved_ + belief.strength), belief.max));
  }

 private:
  double squares_ = 0;
  double resolved_ = 0;
};

// Where one Newton step would put an item's intercept, as a distance from the prior mean.
double Departure(const Evidence& evidence, const stored::Prior& prior) {
  const double pull = evidence.clicks() - evidence.expected() +
                      evidence.information() * (evidence.posterior().mean[0] - prior.mean());
  return pull / (evidence.information() + 1 / prior.variances(0));
}

double FirstGuessOfMean(double clicks, double impressions) {
  return Logit((clicks + 0.3) / (impressions + 10));
}

}  // namespace

stored::Prior StartingPrior() {
  stored::Prior prior;
  prior.set_mean(static_cast<float>(FirstGuessOfMean(0, 0)));
  prior.add_variances(kInterceptVariance.start);
  prior.mutable_variances()->Resize(1 + kBlockCount, kWeightVariance.start);
  return prior;
}

stored::Prior FitPrior(const stored::Prior& prior, const FeatureSpace& space,
                       std::span<const WeightedEvidence> items) {
  double clicks = 0;
  double impressions = 0;
  double departures = 0;
  double resolved = 0;
  VarianceFit intercepts;
  std::array<VarianceFit, kBlockCount> blocks;
  for (const WeightedEvidence& item : items) {
    const Evidence& evidence = *item.evidence;
    clicks += item.weight * evidence.clicks();
    impressions += item.weight * evidence.impressions();
    const double departure = Departure(evidence, prior);
    const double share = evidence.information() / (evidence.information() + 1 / prior.variances(0));
    departures += item.weight * departure;
    resolved += item.weight * share;
    intercepts.Add(item, departure * departure, share, 1);
    for (size_t block = 0; block < kBlockCount; ++block) {
      const auto start = static_cast<Index>(1 + space.StartOf(block));
      const auto width = static_cast<Index>(space.blocks[block]->width());
      if (width == 0) continue;
      blocks[block].Add(item, evidence.posterior().mean.segment(start, width).squaredNorm(),
                        evidence.resolved().segment(start, width).sum(),
                        static_cast<double>(width));
    }
    Pace();
  }
  stored::Prior next = prior;
  if (clicks < kClicksToFitMean) {
    // After a long quiet spell there is too little left to improve on the last fit.
    if (impressions >= 10) next.set_mean(static_cast<float>(FirstGuessOfMean(clicks, impressions)));
  } else {
    const double step = std::clamp(departures / (resolved + 0.01), -1.0, 1.0);
    next.set_mean(static_cast<float>(std::clamp(prior.mean() + step, -14.0, 6.0)));
  }
  next.set_variances(0, intercepts.Estimate(kInterceptVariance));
  for (int block = 0; block < kBlockCount; ++block) {
    next.set_variances(1 + block, blocks[block].Estimate(kWeightVariance));
  }
  return next;
}

// A Newton step on the slot effects and all the intercepts together, with the intercepts
// eliminated one item at a time.
std::vector<float> FitSlotShifts(std::span<const float> effects, const stored::Prior& prior,
                                 std::span<const WeightedEvidence> items) {
  const auto count = static_cast<Index>(effects.size());
  std::vector<float> shifts(count);
  if (count < 2) return shifts;
  Eigen::VectorXd slope = Eigen::VectorXd::Zero(count);
  Eigen::MatrixXd precision = Eigen::MatrixXd::Zero(count, count);
  Eigen::VectorXd information(count);
  for (const auto& [evidence, weight] : items) {
    const double pending =
        prior.mean() + Departure(*evidence, prior) - evidence->posterior().mean[0];
    information.setZero();
    for (Index slot = 0; slot < std::ssize(evidence->slots()); ++slot) {
      const SlotTally& tally = evidence->slots()[slot];
      information[slot] = tally.expected * (1 - evidence->rate());
      slope[slot] += weight * (tally.clicks - tally.expected - information[slot] * pending);
    }
    precision.diagonal() += weight * information;
    precision.selfadjointView<Eigen::Lower>().rankUpdate(
        information, -weight / (information.sum() + 1 / prior.variances(0)));
    Pace();
  }
  for (Index slot = 1; slot < count; ++slot) {
    const double pull = (effects[slot] - effects[slot - 1]) / kSlotStepVariance;
    slope[slot] -= pull;
    slope[slot - 1] += pull;
    precision(slot, slot) += 1 / kSlotStepVariance;
    precision(slot - 1, slot - 1) += 1 / kSlotStepVariance;
    precision(slot, slot - 1) -= 1 / kSlotStepVariance;
  }
  const Index free = count - 1;
  const Eigen::VectorXd step =
      precision.bottomRightCorner(free, free).llt().solve(slope.tail(free));
  Eigen::VectorXf::Map(shifts.data() + 1, free) = step.cwiseMax(-0.5).cwiseMin(0.5).cast<float>();
  return shifts;
}

}  // namespace lede
