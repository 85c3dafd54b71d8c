#include "policy/create.h"

#include <cmath>
#include <set>

#include "absl/strings/str_join.h"
#include "base/checks.h"
#include "base/status.h"

namespace lede {
namespace {

class CheckedParameters final : public PolicyParameters {
 public:
  explicit CheckedParameters(const v1::PolicyConfig& config) : given_(config.parameters()) {}

  double Get(const std::string& name, double fallback, Range range) override {
    known_.insert(name);
    const auto given = given_.find(name);
    if (given == given_.end()) return fallback;
    if (given->second >= range.min && given->second <= range.max) return given->second;
    status_.Update(Invalid("policy.parameters[", Quote(name), "] is ", given->second,
                           ": give a number from ", range.min, " to ", range.max));
    return fallback;
  }

  absl::Status Finish() const {
    for (const auto& [name, value] : given_) {
      if (known_.contains(name)) continue;
      return Invalid("policy.parameters has ", Quote(name), ", but this policy takes ",
                     known_.empty() ? "none" : absl::StrJoin(known_, ", "));
    }
    return status_;
  }

 private:
  const google::protobuf::Map<std::string, double>& given_;
  std::set<std::string> known_;
  absl::Status status_;
};

class WithFloor final : public Policy {
 public:
  WithFloor(std::unique_ptr<Policy> policy, double floor)
      : policy_(std::move(policy)), floor_(floor) {}

  void Score(Candidates& candidates, Random& random, std::span<float> scores) const override {
    policy_->Score(candidates, random, scores);
  }
  void Arrange(Candidates& candidates, std::span<const float> scores,
               std::span<uint32_t> list) const override {
    policy_->Arrange(candidates, scores, list);
  }
  void ScoreWithoutExploring(Candidates& candidates, std::span<float> scores) const override {
    policy_->ScoreWithoutExploring(candidates, scores);
  }
  double RandomShare(const Candidates& candidates) const override {
    return std::max(policy_->RandomShare(candidates), floor_);
  }

 private:
  std::unique_ptr<Policy> policy_;
  double floor_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Policy>> CreatePolicy(const v1::PolicyConfig& config,
                                                     const PolicyFactories& factories) {
  const auto factory = factories.find(config.name().empty() ? "lifetime" : config.name());
  if (factory == factories.end()) {
    return Invalid("policy.name is ", Quote(config.name()), ": use one of ", JoinKeys(factories));
  }
  CheckedParameters parameters(config);
  std::unique_ptr<Policy> policy = factory->second(parameters);
  LEDE_RETURN_IF_ERROR(parameters.Finish());
  const double floor = config.has_random_share() ? config.random_share() : policy->RandomFloor();
  if (std::isnan(floor) || floor < 0 || floor > 1) {
    return Invalid("policy.random_share is ", floor, ": give a number from 0 to 1");
  }
  return std::make_unique<WithFloor>(std::move(policy), floor);
}

}  // namespace lede
