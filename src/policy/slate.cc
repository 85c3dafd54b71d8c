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

double SlateChooser::VisitVersions(const Policy& policy, Candidates& candidates, size_t count,
                                   uint64_t seed, const auto& visit) {
  scores_.resize(candidates.size());
  const double random_share = policy.RandomShare(candidates);
  std::vector<uint32_t> list;
  for (uint32_t version = 0; version < kVersions && random_share < 1; ++version) {
    Build(policy, candidates, count, Random(seed, version), list);
    visit(list, (1 - random_share) / kVersions);
    Pace();
  }
  return random_share / static_cast<double>(candidates.size());
}

std::vector<double> SlateChooser::Probabilities(const Policy& policy, Candidates& candidates,
                                                std::span<const uint32_t> slate, uint64_t seed) {
  if (slate.empty()) return {};
  std::vector<double> chances(slate.size());
  const double by_chance =
      VisitVersions(policy, candidates, slate.size(), seed, [&](const auto& list, double chance) {
        for (size_t slot = 0; slot < list.size(); ++slot)
          chances[slot] += list[slot] == slate[slot] ? chance : 0;
      });
  for (double& chance : chances) chance = std::min(chance + by_chance, 1.0);
  return chances;
}

std::vector<std::vector<double>> SlateChooser::AllProbabilities(const Policy& policy,
                                                                Candidates& candidates,
                                                                size_t count, uint64_t seed) {
  std::vector chances(std::min(count, candidates.size()), std::vector<double>(candidates.size()));
  if (chances.empty()) return chances;
  const double by_chance =
      VisitVersions(policy, candidates, count, seed, [&](const auto& list, double chance) {
        for (size_t slot = 0; slot < list.size(); ++slot) chances[slot][list[slot]] += chance;
      });
  for (std::vector<double>& of_slot : chances) {
    for (double& chance : of_slot) chance += by_chance;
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
