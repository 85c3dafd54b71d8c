#include "policy/slate.h"

#include "base/pace.h"
#include "kernels/top.h"
#include "policy/scores.h"

namespace lede {
namespace {

// Each list looks at every candidate. So of very many, only this over their number can come
// first in one decision's uniform list.
constexpr size_t kMaxLooks = size_t{1} << 22;
// Few candidates are shuffled again and again, so that chances differ little from seed to seed.
constexpr size_t kLeastUniformVersions = 1024;

uint32_t UniformVersions(size_t size) {
  return std::min((kLeastUniformVersions + size - 1) / size * size, kMaxLooks / size + 1);
}

}  // namespace

const std::vector<uint32_t>& SlateChooser::Choose(const SlateTask& task, uint64_t seed) {
  scores_.resize(task.candidates.size());
  Random random(seed, kVersions);
  if (scores_.empty()) {
    slate_.clear();
  } else if (random.Uniform() >= task.policy.RandomShare(task.candidates)) {
    Build(task, Random(seed, random.Below(kVersions)), slate_);
  } else if (task.composer) {
    const uint32_t version = random.Below(UniformVersions(scores_.size()));
    Shuffle(seed, version);
    BuildUniform(task, seed, version, slate_);
  } else {
    ScoreAtRandom(random, scores_);
    SelectTop(scores_, task.count, slate_);
  }
  return slate_;
}

const std::vector<uint32_t>& SlateChooser::ChooseWithoutExploring(const SlateTask& task) {
  scores_.resize(task.candidates.size());
  if (!scores_.empty()) task.policy.ScoreWithoutExploring(task.candidates, scores_);
  if (task.composer && !scores_.empty()) {
    task.composer->Compose(task, scores_, /*is_uniform=*/false, nullptr, slate_);
  } else {
    SelectTop(scores_, task.count, slate_);
  }
  return slate_;
}

double SlateChooser::VisitVersions(const SlateTask& task, uint64_t seed, const auto& visit) {
  scores_.resize(task.candidates.size());
  const double random_share = task.policy.RandomShare(task.candidates);
  std::vector<uint32_t> list;
  for (uint32_t version = 0; version < kVersions && random_share < 1; ++version) {
    Build(task, Random(seed, version), list);
    visit(list, (1 - random_share) / kVersions);
    Pace();
  }
  if (!task.composer || random_share == 0)
    return random_share / static_cast<double>(scores_.size());
  const uint32_t versions = UniformVersions(scores_.size());
  for (uint32_t version = 0; version < versions; ++version) {
    if (version % scores_.size() == 0) Shuffle(seed, version);
    BuildUniform(task, seed, version, list);
    visit(list, random_share / versions);
    Pace();
  }
  return 0;
}

std::vector<double> SlateChooser::Probabilities(const SlateTask& task,
                                                std::span<const uint32_t> slate, uint64_t seed) {
  if (slate.empty()) return {};
  std::vector<double> chances(slate.size());
  const double by_chance = VisitVersions(task, seed, [&](const auto& list, double chance) {
    for (size_t slot = 0; slot < std::min(list.size(), slate.size()); ++slot)
      chances[slot] += list[slot] == slate[slot] ? chance : 0;
  });
  for (double& chance : chances) chance = std::min(chance + by_chance, 1.0);
  return chances;
}

std::vector<std::vector<double>> SlateChooser::AllProbabilities(const SlateTask& task,
                                                                uint64_t seed) {
  const size_t size = task.candidates.size();
  std::vector chances(std::min(task.count, size), std::vector<double>(size));
  if (chances.empty()) return chances;
  const double by_chance = VisitVersions(task, seed, [&](const auto& list, double chance) {
    for (size_t slot = 0; slot < list.size(); ++slot) chances[slot][list[slot]] += chance;
  });
  for (std::vector<double>& of_slot : chances) {
    for (double& chance : of_slot) chance += by_chance;
  }
  return chances;
}

void SlateChooser::Build(const SlateTask& task, Random random, std::vector<uint32_t>& slate) {
  task.policy.Score(task.candidates, random, scores_);
  if (task.composer)
    return task.composer->Compose(task, scores_, /*is_uniform=*/false, &random, slate);
  SelectTop(scores_, task.count, slate);
  task.policy.Arrange(task.candidates, scores_, slate);
}

void SlateChooser::Shuffle(uint64_t seed, uint32_t version) {
  const size_t size = scores_.size();
  Random random(seed, ~(version / size));
  places_.resize(size);
  for (uint32_t i = 0; i < size; ++i) {
    const uint32_t other = random.Below(i + 1);
    places_[i] = places_[other];
    places_[other] = i;
  }
}

void SlateChooser::BuildUniform(const SlateTask& task, uint64_t seed, uint32_t version,
                                std::vector<uint32_t>& slate) {
  Random random(seed, kVersions + 1 + version);
  const auto size = static_cast<uint32_t>(places_.size());
  for (uint32_t i = 0, turn = version % size; i < size; ++i) {
    const uint32_t place = places_[i] + turn;
    scores_[i] = static_cast<float>(place < size ? place : place - size);
  }
  task.composer->Compose(task, scores_, /*is_uniform=*/true, &random, slate);
}

}  // namespace lede
