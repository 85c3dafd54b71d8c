#pragma once

#include <cstdint>
#include <vector>

#include "lede/policy.h"

namespace lede {

// What to make a list of.
struct SlateTask {
  // Makes the list, where that is not simply the highest scores.
  class Composer {
   public:
    // `is_uniform` if the scores are by chance, and not the policy's. Takes all its randomness from
    // `random`, which is null for a list that does not explore.
    virtual void Compose(const SlateTask& task, std::span<const float> scores, bool is_uniform,
                         Random* random, std::vector<uint32_t>& slate) const = 0;

   protected:
    ~Composer() = default;
  };

  const Policy& policy;
  Candidates& candidates;
  size_t count;
  const Composer* composer = nullptr;
};

// Turns a policy's scores into a list. Reusable; each result lasts until the next call.
//
// A decision's seed fixes kVersions lists, each from its own run of the policy. One is picked and
// built, or else, at the policy's random share, a uniform list. So the chance of any item in any
// slot can be counted exactly, whatever the policy. With a composer, the uniform list is composed
// from one of a few seeded cycles of the candidates, starting anywhere, and those lists are counted
// too.
class SlateChooser {
 public:
  static constexpr uint32_t kVersions = 256;

  // Each returns up to `count` distinct candidates, in slot order.
  const std::vector<uint32_t>& Choose(const SlateTask& task, uint64_t seed);
  const std::vector<uint32_t>& ChooseWithoutExploring(const SlateTask& task);

  // For a list that Choose returned, given the same arguments: each item's chance of its slot.
  std::vector<double> Probabilities(const SlateTask& task, std::span<const uint32_t> slate,
                                    uint64_t seed);
  // For each slot that can be filled, each candidate's chance of taking it under that seed.
  std::vector<std::vector<double>> AllProbabilities(const SlateTask& task, uint64_t seed);

 private:
  // Calls visit(list, chance) for each of the seed's lists. Returns the chance that a uniform list
  // which is not among those gives each candidate of each slot.
  double VisitVersions(const SlateTask& task, uint64_t seed, const auto& visit);
  void Build(const SlateTask& task, Random random, std::vector<uint32_t>& slate);
  void Shuffle(uint64_t seed, uint32_t version);
  // Once the cycle is that of its version.
  void BuildUniform(const SlateTask& task, uint64_t seed, uint32_t version,
                    std::vector<uint32_t>& slate);

  std::vector<float> scores_;
  std::vector<uint32_t> places_;
  std::vector<uint32_t> slate_;
};

}  // namespace lede
