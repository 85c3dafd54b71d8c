#include "tests/model/traffic.h"

namespace lede::testing {
namespace {

constexpr size_t kItems = 10;
constexpr size_t kTastes = 4;

// Puts a reader's tastes, which are standard normal, into a request.
using Describe = std::function<void(const std::vector<double>&, Random&, v1::RecommendRequest&)>;

Traffic::Reader WithTastes(Describe describe, double base_rate = 0.05, uint64_t world = 5) {
  Random items(world);
  return [describe = std::move(describe), weights = Normals(kItems * kTastes, 0, 0.4, items),
          base = Normals(kItems, Logit(base_rate), 0.2, items)](
             Random& random, v1::RecommendRequest& request, std::vector<double>& truth) {
    const std::vector<double> tastes = Normals(kTastes, 0, 1, random);
    describe(tastes, random, request);
    truth = base;
    for (size_t i = 0; i < weights.size(); ++i)
      truth[i / kTastes] += weights[i] * tastes[i % kTastes];
  };
}

// Eight factors, each some function of the index and of one taste.
Describe AsFactors(std::function<double(size_t, double, Random&)> factor) {
  return [factor = std::move(factor)](const std::vector<double>& tastes, Random& random,
                                      v1::RecommendRequest& request) {
    for (size_t i = 0; i < 8; ++i) {
      request.add_user_factors(static_cast<float>(factor(i, tastes[i % kTastes], random)));
    }
  };
}

Describe Scaled(double scale, double centre = 0) {
  return AsFactors([=](size_t i, double taste, Random& random) {
    return centre + scale * (i < kTastes ? taste : random.Normal());
  });
}

void AsFeatures(const std::vector<double>& tastes, Random& /*random*/,
                v1::RecommendRequest& request) {
  for (size_t i = 0; i < kTastes; ++i) {
    (*request.mutable_features())["f" + std::to_string(i)] = 50 + std::pow(10, i) * tastes[i];
  }
}

Traffic::Result Settle(Portal& portal, Traffic::Reader reader) {
  portal.AddItems(kItems);
  Traffic traffic(portal, std::move(reader));
  traffic.batch = 50;
  traffic.spacing = 100 * kMillisecond;
  traffic.Run(25'000);
  return traffic.Run(5000);
}

void ExpectLearned(const Traffic::Result& result) {
  EXPECT_GT(result.share_of_gap(), 0.82);
  EXPECT_NEAR(result.calibration(), 1, 0.12);
}

class OddVectors : public ::testing::TestWithParam<std::pair<std::string, Describe>> {};

TEST_P(OddVectors, AreLearnedFrom) {
  Portal portal("factor_count: 8");
  ExpectLearned(Settle(portal, WithTastes(GetParam().second)));
}

INSTANTIATE_TEST_SUITE_P(
    Personal, OddVectors,
    ::testing::ValuesIn(std::vector<std::pair<std::string, Describe>>{
        {"Plain", Scaled(1)},
        {"Tiny", Scaled(1e-20)},
        {"Huge", Scaled(1e20)},
        {"Uncentred", Scaled(0.01, 1000)},
        {"Collinear", AsFactors([](size_t, double taste, Random&) { return taste; })},
        {"PartlyConstant",
         AsFactors([](size_t i, double taste, Random&) { return i < kTastes ? taste : 3; })},
        {"MixedScales",
         AsFactors([](size_t i, double taste, Random&) { return taste * std::pow(100, i); })},
        {"WithOutliers", AsFactors([](size_t, double taste, Random& random) {
           return random.Uniform() < 0.001 ? 1e29 : taste;
         })},
        {"Features", AsFeatures}}),
    [](const auto& test) { return test.param.first; });

TEST(Personal, LearnsTasteThatIsCurvedInAFewFactors) {
  Portal portal("factor_count: 2");
  const auto reader = [](Random& random, auto& request, std::vector<double>& truth) {
    for (int i = 0; i < 2; ++i) request.add_user_factors(static_cast<float>(random.Normal()));
    const double product = request.user_factors(0) * request.user_factors(1);
    truth = {-2 + product, -2 - product};
  };
  EXPECT_GT(Settle(portal, reader).share_of_gap(), 0.85);
}

TEST(Personal, LearnsAtOddBaseRates) {
  Portal portal("factor_count: 8");
  ExpectLearned(Settle(portal, WithTastes(Scaled(1), 0.4)));
}

TEST(Personal, RecoversWhenAllVectorsAreReplaced) {
  for (const double scale : {1e-4, 1e4}) {
    Portal portal("factor_count: 8");
    Settle(portal, WithTastes(Scaled(1)));
    ExpectLearned(Settle(portal, WithTastes(Scaled(scale, scale))));
  }
}

TEST(Personal, KeepsWhatItLearnedWhenAnAttributeAppears) {
  Portal portal;
  Settle(portal, WithTastes(AsFeatures));
  Traffic traffic(portal, WithTastes([](auto& tastes, Random& random, auto& request) {
                    AsFeatures(tastes, random, request);
                    (*request.mutable_attributes())["device"] = std::to_string(random.Below(3));
                  }));
  traffic.spacing = 100 * kMillisecond;
  for (int i = 0; i < 5; ++i) EXPECT_GT(traffic.Run(600).share_of_gap(), 0.7);
}

TEST(Personal, StaysStableWhenClicksComeLongAfterHeavyTraffic) {
  Portal portal("factor_count: 8");
  portal.AddItems(kItems);
  Traffic traffic(portal, WithTastes(Scaled(1)));
  traffic.batch = 1000;
  traffic.spacing = kMillisecond;
  traffic.click_delay = 20 * kSecond;
  traffic.Run(150'000);
  const auto result = traffic.Run(20'000);
  EXPECT_GT(result.share_of_gap(), 0.8);
  EXPECT_NEAR(result.calibration(), 1, 0.25);
}

TEST(Personal, RecoversFromAnyMixOfFloodsDelaysAndOutages) {
  for (uint64_t seed = 0; seed < 8; ++seed) {
    Random random(seed);
    const auto between = [&](double low, double high) {
      return low * std::pow(high / low, random.Uniform());
    };
    Portal portal("factor_count: 8 journal { probabilities_per_second: 0 }");
    portal.AddItems(100);
    Traffic traffic(portal, WithTastes(Scaled(1), between(0.01, 0.5), seed));
    traffic.slot_effects = {0, -0.3, -0.6};
    traffic.batch = 1000;
    traffic.delay_deviation = 1;
    for (int spell = 0; spell < 6; ++spell) {
      traffic.spacing = std::llround(between(10, 1e5));
      traffic.click_delay = std::llround(between(1e4, 1e8));
      traffic.logger_is_up = random.Below(2) == 0;
      ASSERT_TRUE(std::isfinite(traffic.Run(4000).predicted)) << "seed " << seed;
    }
    traffic.batch = 100;
    traffic.spacing = 100 * kMillisecond;
    traffic.click_delay = 10 * kSecond;
    traffic.logger_is_up = true;
    traffic.Run(30'000);
    const auto result = traffic.Run(4000);
    EXPECT_GT(result.share_of_gap(), 0.8) << "seed " << seed;
    EXPECT_NEAR(result.calibration(), 1, 0.2) << "seed " << seed;
    EXPECT_EQ(portal.Shown().size(), 100);
  }
}

TEST(Personal, UsesOnlyWhatTheModelKindNames) {
  const auto share = [](const std::string& kind, const Describe& describe) {
    Portal portal("factor_count: 8 modules { name: 'home' model { kind: " + kind + " } }");
    return Settle(portal, WithTastes(describe)).share_of_gap();
  };
  EXPECT_GT(share("FACTOR", Scaled(1)), 0.8);
  EXPECT_LT(share("FACTOR", AsFeatures), 0.4);
  EXPECT_GT(share("GLM", AsFeatures), 0.8);
  EXPECT_LT(share("GLM", Scaled(1)), 0.4);
  EXPECT_LT(share("MOST_POPULAR", Scaled(1)), 0.4);
}

TEST(Personal, FollowsStoredUsersAndGivesOthersTheOverallBest) {
  Portal portal("factor_count: 2");
  portal.AddItems(3);
  // A third like item0 and a third item1. The rest are not stored.
  constexpr uint32_t kUsers = 1500;
  std::string users;
  for (uint32_t user = 0; user < kUsers; user += 3) {
    users += "users { id: '" + std::to_string(user) + "' factors: [1, 0] }";
    users += "users { id: '" + std::to_string(user + 1) + "' factors: [0, 1] }";
  }
  portal.Call(&Engine::UpsertUsers, users);
  Traffic traffic(portal, [](Random& random, auto& request, std::vector<double>& truth) {
    const uint32_t user = random.Below(kUsers);
    request.set_user_id(std::to_string(user));
    truth = {Logit(0.02), Logit(0.02), Logit(0.2)};
    if (user % 3 < 2) truth[user % 3] = Logit(0.35);
  });
  traffic.Run(10'000);
  const auto top = [&](const std::string& reader) {
    return portal.Shown("dry_run: true " + reader)[0];
  };
  EXPECT_EQ(top("user_id: '0'"), "item0");
  EXPECT_EQ(top("user_id: '1'"), "item1");
  EXPECT_EQ(top("user_id: '0' user_factors: [0, 1]"), "item1");
  EXPECT_EQ(top("user_id: '0' no_personalization: true"), "item2");
  EXPECT_EQ(top("user_id: 'stranger'"), "item2");
  EXPECT_EQ(top(""), "item2");
}

TEST(Personal, LearnsFromStoredAndRequestAttributesButNotFromOnesThatNeverRepeat) {
  Portal portal;
  portal.AddItems(2);
  portal.Call(&Engine::UpsertUsers, "users { id: 'u' attributes { key: 'land' value: '1' } }");
  Traffic traffic(portal, [](Random& random, auto& request, std::vector<double>& truth) {
    const uint32_t land = random.Below(2);
    (*request.mutable_attributes())["land"] = std::to_string(land);
    (*request.mutable_attributes())["trace"] = std::to_string(random.Next());
    truth = {Logit(0.03), Logit(0.03)};
    truth[land] = Logit(0.2);
  });
  traffic.Run(4000);
  EXPECT_EQ(portal.Shown("dry_run: true user_id: 'u'")[0], "item1");
  EXPECT_EQ(portal.Shown("dry_run: true user_id: 'u' attributes { key: 'land' value: '0' }")[0],
            "item0");
}

}  // namespace
}  // namespace lede::testing
