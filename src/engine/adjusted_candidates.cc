#include "engine/adjusted_candidates.h"

#include <Eigen/Core>
#include <algorithm>

#include "base/logistic.h"
#include "kernels/simd.h"

namespace lede {
namespace {

auto AsArray(std::vector<float>& values) {
  return Eigen::ArrayXf::Map(values.data(), std::ssize(values));
}

}  // namespace

void AdjustedCandidates::Reset(Candidates& plain) {
  plain_ = &plain;
  prospects = plain.prospects;
  clicks_.clear();
  mean_.assign(plain.Mean().begin(), plain.Mean().end());
  variance_.assign(plain.Variance().begin(), plain.Variance().end());
  base_variance_.assign(plain.BaseVariance().begin(), plain.BaseVariance().end());
}

void AdjustedCandidates::CorrectPopularity(v1::ModuleConfig::Correction correction,
                                           std::span<const float> anywhere) {
  auto mean = AsArray(mean_);
  const auto base = Eigen::ArrayXf::Map(anywhere.data(), mean.size());
  if (correction == v1::ModuleConfig::RATIO) {
    mean = (-base).min(50).exp().log1p() - (-mean).min(50).exp().log1p();
  } else {
    mean -= base;
  }
  // Policies take the means for log-odds.
  mean += static_cast<float>(Logit(prospects.click_rate));
  // The doubt about an item's own rate is on both sides of the ratio.
  AsArray(variance_) = (AsArray(variance_) - AsArray(base_variance_)).max(0) + 1e-4F;
  AsArray(base_variance_) = 1e-4F;
}

void AdjustedCandidates::SpareNewReader(size_t reads) {
  const float daring =
      std::lerp(0.25F, 1.0F, std::min(static_cast<float>(reads) / kRegularReads, 1.0F));
  ScaleVariances(daring * daring);
}

void AdjustedCandidates::ScaleVariances(float factor) {
  AsArray(variance_) *= factor;
  AsArray(base_variance_) *= factor;
}

void AdjustedCandidates::Weigh(std::span<const float> worths, std::span<const float> doubts,
                               float reach) {
  WeighChances(worths.data(), doubts.data(), reach, size(),
               {mean_.data(), variance_.data(), base_variance_.data()});
}

std::span<const float> AdjustedCandidates::Clicks() {
  if (!clicks_.empty()) return clicks_;
  clicks_.assign(plain_->Clicks().begin(), plain_->Clicks().end());
  AsArray(clicks_) *=
      (AsArray(mean_) - Eigen::ArrayXf::Map(plain_->Mean().data(), std::ssize(mean_)))
          .min(20)
          .exp();
  return clicks_;
}

}  // namespace lede
