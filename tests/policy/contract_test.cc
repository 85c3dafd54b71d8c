// What every policy must do. A policy in the built-in list is tested here with no further step.

#include <set>

#include "policy/create.h"
#include "policy/stored_candidates.h"
#include "tests/model/traffic.h"

namespace lede::testing {
namespace {

StoredCandidates Alike(size_t size, float mean, float variance, float impressions,
                       float seconds_left) {
  StoredCandidates candidates;
  candidates.mean.assign(size, mean);
  candidates.variance.assign(size, variance);
  candidates.base_variance = candidates.variance;
  candidates.impressions.assign(size, impressions);
  candidates.clicks.assign(size, impressions * Sigmoid(mean));
  candidates.seconds_left.assign(size, seconds_left);
  candidates.life_left.assign(size, seconds_left / (seconds_left + 60));
  candidates.caller_order.assign(size, 0);
  candidates.prospects = {impressions, 0.03, impressions / 1e6};
  return candidates;
}

class PolicyContract : public ::testing::TestWithParam<std::string> {
 protected:
  std::string Config() {
    return "journal { probabilities_per_second: 0 } modules { name: 'home' policy { name: '" +
           GetParam() + "' } }";
  }
  bool IsBaseline() { return GetParam() == "uniform" || GetParam() == "caller_order"; }
};

TEST_P(PolicyContract, GivesFiniteRepeatableScoresAtTheExtremes) {
  const auto policy = Value(CreatePolicy(Text{"name: '" + GetParam() + "'"}, BuiltInPolicies()));
  for (StoredCandidates candidates :
       {Alike(1, -3, 0.4F, 0, 2e12F), Alike(2000, -30, 0, 1e12F, 1e-6F),
        Alike(33, 30, 1e4F, 1e-9F, 60)}) {
    EXPECT_THAT(policy->RandomShare(candidates),
                ::testing::AllOf(::testing::Ge(0), ::testing::Le(1)));
    std::vector<float> first(candidates.size(), NAN);
    std::vector<float> second = first;
    for (auto* scores : {&first, &second}) {
      Random random(9);
      policy->Score(candidates, random, *scores);
    }
    EXPECT_EQ(first, second);
    second.assign(second.size(), NAN);
    policy->ScoreWithoutExploring(candidates, second);
    for (size_t i = 0; i < first.size(); ++i) ASSERT_TRUE(std::isfinite(first[i] + second[i]));
  }
}

TEST_P(PolicyContract, FillsSlotsWithDistinctEligibleItems) {
  Portal portal(Config());
  EXPECT_THAT(portal.Shown("explain: true"), ::testing::IsEmpty());
  portal.AddItems(150);
  Random random(2);
  for (int trial = 0; trial < 100; ++trial) {
    v1::RecommendRequest request;
    request.set_count(static_cast<int>(1 + random.Below(60)));
    std::set<std::string> allowed;
    for (uint32_t i = random.Below(80); i < 80; ++i) {
      request.add_candidate_ids(*allowed.insert(ItemId(random.Below(150))).first);
    }
    const std::vector<std::string> shown = IdsOf(portal.Recommend(request));
    EXPECT_EQ(shown.size(), std::min<size_t>(request.count(), allowed.size()));
    for (const std::string& id : shown) ASSERT_EQ(allowed.erase(id), 1) << id;
  }
}

TEST_P(PolicyContract, StatesTheTrueProbabilityOfEachSlot) {
  Portal portal(Config());
  portal.AddItems(4);
  Traffic traffic(portal, Traffic::Alike({-2, -2.2, -2.4, -2.6}));
  traffic.Run(200);
  // These count nothing, so the model stands still. Each cell's frequency is its mean probability.
  constexpr int kDecisions = 3000;
  std::map<std::pair<int, std::string>, std::vector<double>> cells;
  for (int i = 0; i < kDecisions; ++i) {
    const auto reply = portal.Recommend("count: 2 explain: true no_learning: true");
    for (int slot = 0; slot < 2; ++slot) {
      cells[{slot, reply.items(slot).item_id()}].push_back(reply.items(slot).probability());
    }
  }
  for (const auto& [cell, chances] : cells) {
    if (chances.size() < 100) continue;
    double inverses = 0;
    for (const double chance : chances) inverses += 1 / chance;
    EXPECT_NEAR(inverses / kDecisions, 1, 4 / std::sqrt(chances.size())) << cell.second;
  }
}

TEST_P(PolicyContract, DryRunsRepeatAndChangeNothing) {
  Portal plain(Config());
  Portal watched(Config());
  for (Portal* portal : {&plain, &watched}) portal->AddItems(20);
  for (int i = 0; i < 20; ++i) {
    const auto dry = watched.Recommend("count: 3 dry_run: true");
    EXPECT_EQ(dry.decision_id(), "");
    EXPECT_EQ(IdsOf(dry), watched.Shown("count: 3 dry_run: true"));
    EXPECT_EQ(plain.Shown("count: 3"), watched.Shown("count: 3 explain: true"));
  }
}

TEST_P(PolicyContract, LearnsUnlessItIsABaseline) {
  Portal portal(Config());
  portal.AddItems(10);
  std::vector<double> truth(10, Logit(0.04));
  truth[6] = Logit(0.2);
  Traffic traffic(portal, Traffic::Alike(truth));
  traffic.Run(20'000);
  const double share = traffic.Run(2000).share_of_gap();
  EXPECT_TRUE(IsBaseline() ? std::abs(share) < 0.2 : share > 0.8) << share;
}

std::vector<std::string> BuiltInNames() {
  std::vector<std::string> names;
  for (const auto& [name, factory] : BuiltInPolicies()) names.push_back(name);
  return names;
}

INSTANTIATE_TEST_SUITE_P(BuiltIn, PolicyContract, ::testing::ValuesIn(BuiltInNames()),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace lede::testing
