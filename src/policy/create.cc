#include "policy/create.h"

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

}  // namespace

absl::StatusOr<std::unique_ptr<Policy>> CreatePolicy(const v1::PolicyConfig& config,
                                                     const PolicyFactories& factories) {
  const auto factory = factories.find(config.name().empty() ? "thompson" : config.name());
  if (factory == factories.end()) {
    return Invalid("policy.name is ", Quote(config.name()), ": use one of ", JoinKeys(factories));
  }
  CheckedParameters parameters(config);
  std::unique_ptr<Policy> policy = factory->second(parameters);
  LEDE_RETURN_IF_ERROR(parameters.Finish());
  return policy;
}

}  // namespace lede
