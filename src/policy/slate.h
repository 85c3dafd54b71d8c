#pragma once

#include <cstdint>
#include <vector>

#include "lede/policy.h"

namespace lede {

// Turns a policy's scores into a list. Reusable; each result lasts until the next call.
//
// A decision's seed fixes kVersions lists, each from its own run of the policy. One is picked and
// built, or else, at the policy's random share, a uniform list. So the chance of any item in any
// slot can be counted exactly, whatever the policy.
class SlateChooser {
 public:
  static constexpr uint32_t kVersions = 256;

  // Each returns up to `count` distinct candidates, in slot order.
  const std::vector<uint32_t>& Choose(const Policy& policy, Candidates& candidates, size_t count,
                                      uint64_t seed);
  const std::vector<uint32_t>& ChooseWithoutExploring(const Policy& policy, Candidates& candidates,
                                                      size_t count);

  // For a list that Choose returned, given the same arguments: each item's chance of its slot.
  std::vector<double> Probabilities(const Policy& policy, Candidates& candidates,
                                    std::span<const uint32_t> slate, uint64_t seed);

  // For each slot that can be filled, each candidate's chance of taking it under that seed.
  std::vector<std::vector<double>> AllProbabilities(const Policy& policy, Candidates& candidates,
                                                    size_t count, uint64_t seed);

 private:
  // Calls visit(list, chance) for each of the seed's lists. Returns the chance that the uniform
  // list gives each candidate of each slot.
  double VisitVersions(const Policy& policy, Candidates& candidates, size_t count, uint64_t seed,
                       const auto& visit);
  void Build(const Policy& policy, Candidates& candidates, size_t count, Random random,
             std::vector<uint32_t>& slate);

  std::vector<float> scores_;
  std::vector<uint32_t> slate_;
};

}  // namespace lede
