#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "catalog/reader_table.h"
#include "lede/stored/journal.pb.h"
#include "lede/v1/config.pb.h"

namespace lede {

// Each arm's share of the readers.
std::vector<double> SharesOf(const v1::ExperimentConfig& experiment);

// The arm of that name, or an error that lists the others.
absl::StatusOr<uint32_t> FindArm(const v1::ExperimentConfig& experiment, absl::string_view name);

// Divides readers among the arms of one trial, alike in every process and release. Immutable.
class Split {
 public:
  Split(uint32_t trial, const v1::ExperimentConfig& experiment);

  // The user's, else the session's; nothing for nobody, whose unit is any random number.
  std::optional<uint64_t> UnitOf(ReaderId reader) const;
  // Goes by the unit's high bits.
  uint32_t ArmOf(uint64_t unit) const;

  uint32_t trial() const { return trial_; }
  const v1::ExperimentConfig& experiment() const { return experiment_; }
  // The first of those with most readers.
  uint32_t main_arm() const { return main_arm_; }

 private:
  uint32_t trial_;
  v1::ExperimentConfig experiment_;
  uint64_t salt_;
  std::vector<double> ends_;
  uint32_t main_arm_;
};

// What serves one module: its arms in the config's order or, with no split, one.
template <typename Arm>
struct Arms {
  const Arm& main() const { return arms[split ? split->main_arm() : 0]; }
  // The arm of that name or, given none, the main one.
  absl::StatusOr<uint32_t> PlaceOf(absl::string_view name) const {
    if (name.empty()) return split ? split->main_arm() : 0;
    return FindArm(split ? split->experiment() : v1::ExperimentConfig::default_instance(), name);
  }

  std::shared_ptr<const Split> split;
  std::vector<Arm> arms;
};

}  // namespace lede
