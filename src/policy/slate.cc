#include "policy/slate.h"

#include "base/pace.h"
#include "kernels/top.h"
#include "policy/scores.h"

namespace lede {

const std::vector<uint32_t>& SlateChooser::Choose(const Policy& policy, Candidates& candidates,
                                                  size_t count, uint64_t seed) {
  scores_.resize(candidates.size());
  Random random(seed, kVersions);
  if (scores_.empty() || random.Uniform() < policy.RandomShare(candidates)) {
    ScoreAtRandom(random, scores_);
    SelectTop(scores_, count, slate_);
  } else {
    Build(policy, candidates, count, Random(seed, random.Below(kVersions)), slate_);
  }
  return slate_;
}

const std::vector<uint32_t>& SlateChooser::ChooseWithoutExploring(const Policy& policy,
                                                                  Candidates& candidates,
                                                                  size_t count) {
  scores_.resize(candidates.size());
  if (!scores_.empty()) policy.ScoreWithoutExploring(candidates, scores_);
  SelectTop(scores_, count, slate_);
  return slate_;
}

std::vector<double> SlateChooser::Probabilities(const Policy& policy, Candidates& candidates,
                                                std::span<const uint32_t> slate, uint64_t seed) {
  if (slate.empty()) return {};
  scores_.resize(candidates.size());
  const double random_share = policy.RandomShare(candidates);
  std::vector<double> chances(slate.size());
  std::vector<uint32_t> other;
  for (uint32_t version = 0; version < kVersions && random_share < 1; ++version) {
    Build(policy, candidates, slate.size(), Random(seed, version), other);
    for (size_t slot = 0; slot < other.size(); ++slot) chances[slot] += other[slot] == slate[slot];
    Pace();
  }
  for (double& chance : chances) {
    chance = (1 - random_share) * chance / kVersions +
             random_share / static_cast<double>(candidates.size());
  }
  return chances;
}

void SlateChooser::Build(const Policy& policy, Candidates& candidates, size_t count, Random random,
                         std::vector<uint32_t>& slate) {
  policy.Score(candidates, random, scores_);
  SelectTop(scores_, count, slate);
  policy.Arrange(candidates, scores_, slate);
}

}  // namespace lede
