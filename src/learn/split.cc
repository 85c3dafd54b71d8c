#include "learn/split.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/checks.h"
#include "base/hash.h"
#include "base/status.h"

namespace lede {

std::vector<double> SharesOf(const v1::ExperimentConfig& experiment) {
  std::vector<double> shares;
  for (const v1::ArmConfig& arm : experiment.arms())
    shares.push_back(arm.has_weight() ? arm.weight() : 1);
  const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
  for (double& share : shares) share /= total;
  return shares;
}

absl::StatusOr<uint32_t> FindArm(const v1::ExperimentConfig& experiment, absl::string_view name) {
  std::vector<absl::string_view> names;
  for (const v1::ArmConfig& arm : experiment.arms()) {
    if (arm.name() == name) return names.size();
    names.emplace_back(arm.name());
  }
  return Invalid(
      "there is no arm ", Quote(name), ": ",
      names.empty() ? "the module runs no experiment" : "use one of " + absl::StrJoin(names, ", "));
}

Split::Split(uint32_t trial, const v1::ExperimentConfig& experiment)
    : trial_(trial),
      experiment_(experiment),
      salt_(StableHash(experiment.salt().empty() ? experiment.name() : experiment.salt())),
      ends_(SharesOf(experiment)),
      main_arm_(std::ranges::max_element(ends_) - ends_.begin()) {
  std::partial_sum(ends_.begin(), ends_.end(), ends_.begin());
}

std::optional<uint64_t> Split::UnitOf(ReaderId reader) const {
  if (reader.is_nobody()) return std::nullopt;
  return reader.user_id.empty() ? StableHash(reader.session_id, salt_ + 1)
                                : StableHash(reader.user_id, salt_);
}

uint32_t Split::ArmOf(uint64_t unit) const {
  const double point = std::ldexp(static_cast<double>(unit >> 32), -32);
  return std::upper_bound(ends_.begin(), ends_.end() - 1, point) - ends_.begin();
}

}  // namespace lede
