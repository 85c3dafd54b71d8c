#pragma once

#include <vector>

#include "lede/policy.h"
#include "lede/v1/config.pb.h"

namespace lede {

// Candidates as a module wants them ranked, where that is not by their plain chances. Reusable.
class AdjustedCandidates final : public Candidates {
 public:
  // Starts as `plain`, which must outlive the use of the columns.
  void Reset(Candidates& plain);

  // Makes the means those of each item's lift over `anywhere`, its log-odds for a stranger.
  void CorrectPopularity(v1::ModuleConfig::Correction correction, std::span<const float> anywhere);
  // Shrinks the doubt that a policy explores by, most for a reader with no history.
  void SpareNewReader(size_t reads);

  // Makes the means those of the chance of a click times its worth, and adds the doubt about that.
  // Each candidate's worth is `reach` of the way from 1 to that given.
  void Weigh(std::span<const float> worths, std::span<const float> doubts, float reach);
  void ScaleVariances(float factor);
  void Lift(uint32_t candidate, float log_odds) { mean_[candidate] += log_odds; }

  size_t size() const override { return mean_.size(); }
  std::span<const float> Mean() override { return mean_; }
  std::span<const float> Variance() override { return variance_; }
  std::span<const float> BaseVariance() override { return base_variance_; }
  std::span<const float> Impressions() override { return plain_->Impressions(); }
  // In step with the means, for policies that go by counts.
  std::span<const float> Clicks() override;
  std::span<const float> SecondsLeft() override { return plain_->SecondsLeft(); }
  std::span<const float> LifeLeft() override { return plain_->LifeLeft(); }
  std::span<const float> CallerOrder() override { return plain_->CallerOrder(); }

  // With this many reads, a reader is not new.
  static constexpr size_t kRegularReads = 10;

 private:
  Candidates* plain_ = nullptr;
  std::vector<float> mean_;
  std::vector<float> variance_;
  std::vector<float> base_variance_;
  std::vector<float> clicks_;
};

}  // namespace lede
