#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace lede {

// The rewards that one impression can bring. The range includes 0.
struct RewardRange {
  double least = 0;
  double most = 1;
  // The mean of those that are not 0, weighted by their size.
  double typical = 1;
};

// One slot of one decision, as a target policy sees it.
struct Observation {
  uint64_t cluster = 0;  // A hash. Observations in different clusters are independent.
  double impressions = 1;
  double reward = 0;       // Of all the impressions.
  double stands_for = 1;   // How many decisions, if the log is a sample.
  double weight = 1;       // The target's chance of this item here, over the logger's.
  double predicted = 0;    // The reward model's, for an impression of this item.
  double expected = 0;     // The same, averaged over the target's choices.
  double unsupported = 0;  // The target's chance of an item that the log never has in this slot.
};

// A reward per impression, with its 95% interval.
struct Estimate {
  double value = 0;
  double low = 0;
  double high = 0;
};

struct Estimates {
  Estimate ips;
  std::optional<Estimate> snips;  // Unless every weight is 0.
  Estimate doubly_robust;
  double direct = 0;  // Its error is the reward model's, which no interval from the log can bound.

  double impressions = 0;
  double effective_sample_size = 0;
  double mean_weight = 0;
  double max_weight = 0;
  double matched_rewards = 0;  // Of the impressions with any weight.
  double unsupported_share = 0;
  // Why none of these can be trusted, or else empty.
  std::string doubt;
};

// Importance-weighted means, in constant memory.
class WeightedMean {
 public:
  static constexpr double kLeastSample = 100;

  WeightedMean() : groups_(kGroups) {}

  void Add(const Observation& observation);
  Estimates Result(const RewardRange& range) const;

 private:
  // Clusters are merged at random into this many, which leaves them independent.
  static constexpr size_t kGroups = 4096;

  struct Sums {
    double impressions = 0, weights = 0, rewards = 0, robust = 0;
  };

  // Of the ratio of two sums over the groups.
  double Variance(double Sums::*above, double Sums::*below) const;

  std::vector<Sums> groups_;
  Sums total_;
  double impressions_ = 0, expected_ = 0, unsupported_ = 0, matched_rewards_ = 0, max_weight_ = 0;
  double squares_by_slot_ = 0, squares_ = 0, cubes_ = 0;
};

}  // namespace lede
