#pragma once

#include <array>
#include <vector>

#include "learn/snapshot.h"
#include "lede/policy.h"
#include "retrieve/eligible.h"

namespace lede {

// One request's eligible items as a policy sees them. Reusable.
class ScoredCandidates final : public Candidates {
 public:
  // Scores the candidates for one visit. The arguments must outlive the use of the columns.
  void Score(const ModuleSnapshot& module, const Eligible& eligible, const stored::Context& context,
             const v1::RecommendRequest& request, Micros now);

  size_t size() const override { return eligible_->size(); }
  std::span<const float> Mean() override { return {mean_.data(), size()}; }
  std::span<const float> Variance() override { return {variance_.data(), size()}; }
  std::span<const float> Impressions() override;
  std::span<const float> Clicks() override;
  std::span<const float> SecondsLeft() override;
  std::span<const float> CallerOrder() override;

 private:
  // Fills an empty column with value(tile, row) for each candidate.
  template <typename Value>
  std::span<const float> Column(std::vector<float>& column, const Value& value);

  const ModuleSnapshot* module_ = nullptr;
  const Eligible* eligible_ = nullptr;
  const v1::RecommendRequest* request_ = nullptr;
  Micros now_ = 0;
  Features features_;
  std::vector<float> mean_;
  std::vector<float> variance_;
  std::vector<float> impressions_;
  std::vector<float> clicks_;
  std::vector<float> seconds_left_;
  std::vector<float> caller_order_;
};

}  // namespace lede
