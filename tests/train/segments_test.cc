#include <gmock/gmock.h>

#include <cmath>
#include <map>

#include "base/logistic.h"
#include "tests/support/planted_log.h"
#include "train/methods.h"
#include "train/top_directions.h"
#include "trained/model_file.h"

namespace lede {
namespace {

using testing::EndsWith;
using testing::HasSubstr;
using testing::UnorderedElementsAre;

v1::TrainedModel Trained(const char* method, const Dataset& data, TrainOptions options = {}) {
  options.threads = 2;
  absl::StatusOr<v1::TrainedModel> model = Train(method, data, {}, options);
  EXPECT_TRUE(model.ok()) << model.status();
  return std::move(model).value();
}

// Each reader's vector, and their segment, as the daemon would find them.
struct Answers {
  Answers(const v1::TrainedModel& trained, const Dataset& data)
      : vectors(std::ssize(data.reader_ids), trained.width()) {
    const std::shared_ptr<const TrainedModel> model = OpenModel(trained).value();
    for (uint32_t reader = 0; reader < vectors.rows(); ++reader) {
      const DescribedReader described(data, reader);
      ReaderFacts facts = described.facts();
      facts.row = model->FindUser(data.reader_ids[reader]);
      const std::span vector(vectors.row(reader).data(), model->width());
      model->ReaderVector(facts, vector);
      segments.emplace_back(model->SegmentOf(facts, vector));
    }
  }

  RowMatrix vectors;
  std::vector<std::string> segments;
};

double Correlation(Eigen::VectorXf a, Eigen::VectorXf b) {
  a.array() -= a.mean();
  b.array() -= b.mean();
  return std::abs(a.normalized().dot(b.normalized()));
}

TEST(TopDirections, FindsThoseOfAKnownProblem) {
  // With A = M' diag(ratios) M and B = M'M, the directions are the columns of M's inverse.
  Random random(1);
  RowMatrix mix = RowMatrix::Identity(200, 200);
  for (float& value : mix.reshaped()) value += static_cast<float>(0.01 * random.Normal());
  const Eigen::VectorXf ratios = Eigen::ArrayXf::LinSpaced(200, 1, 200).inverse();
  const auto multiply = [&](const RowMatrix& directions) {
    const RowMatrix mixed = mix.lazyProduct(directions);
    const RowMatrix weighed = ratios.asDiagonal() * mixed;
    return DirectionProblem::Products{mix.transpose().lazyProduct(weighed),
                                      mix.transpose().lazyProduct(mixed)};
  };
  const Directions found = TopDirections({multiply, mix.colwise().squaredNorm(), 1e-6}, 5, 1);
  ASSERT_EQ(found.ratios.size(), 5);
  for (int i = 0; i < 5; ++i) {
    EXPECT_NEAR(found.ratios[i], ratios[i], 1e-4);
    EXPECT_NEAR(std::abs(mix.row(i).dot(found.vectors.col(i))), 1, 1e-3);
  }
}

// Twenty features move together and mean nothing. Two others, in odd units, make up the taste.
struct LoudAndQuiet {
  explicit LoudAndQuiet(bool has_impressions) {
    Random random(3);
    std::string users = "id";
    for (int i = 0; i < 20; ++i) absl::StrAppend(&users, ",loud", i);
    users += ",a,b\n";
    for (int reader = 0; reader < 2000; ++reader) {
      const double a = random.Normal();
      const double b = random.Normal();
      loud[reader] = static_cast<float>(random.Normal());
      taste[reader] = static_cast<float>(a - b);
      absl::StrAppend(&users, "u", reader);
      for (int i = 0; i < 20; ++i) absl::StrAppend(&users, ",", loud[reader] + random.Normal() / 2);
      absl::StrAppend(&users, ",", 500 + 100 * a + 0.001, ",", b / 10, "\n");
    }
    const auto chance = [this](uint32_t reader, uint32_t item) {
      return Sigmoid(-2 + taste[reader] * (item % 2 == 0 ? 0.6 : -0.6));
    };
    data = DatasetOf(PlantedLog{.chance = chance, .has_impressions = has_impressions}.Events(), "",
                     users);
  }

  Eigen::VectorXf loud{2000};
  Eigen::VectorXf taste{2000};
  Dataset data;
};

TEST(Projections, PcaFindsTheVarianceAndTheSupervisedOneTheTaste) {
  for (const bool has_impressions : {true, false}) {
    const LoudAndQuiet world(has_impressions);
    const Answers pca(Trained("pca", world.data, {.factors = 1}), world.data);
    EXPECT_GT(Correlation(pca.vectors, world.loud), 0.99);
    EXPECT_LT(Correlation(pca.vectors, world.taste), 0.1);
    EXPECT_NEAR(pca.vectors.mean(), 0, 1e-3);
    const Answers supervised(Trained("projection", world.data), world.data);
    ASSERT_EQ(supervised.vectors.cols(), 1);
    EXPECT_GT(Correlation(supervised.vectors, world.taste), 0.97);
  }
}

// Four groups, by device and age, among many attributes that mean nothing.
uint32_t GroupOf(uint32_t reader) {
  const uint32_t age = 20 + reader / 3 % 40;
  return reader % 3 == 0 ? (age > 44 ? 0 : 1) : 1 + reader % 3;
}

std::string GroupedUsers() {
  Random random(5);
  std::string users = "id,device,age,town,luck\n";
  const char* devices[] = {"phone", "tablet", "desk"};
  for (uint32_t reader = 0; reader < 2000; ++reader) {
    absl::StrAppend(&users, "u", reader, ",", devices[reader % 3], ",", 20 + reader / 3 % 40, ",t",
                    random.Below(300), ",", random.Uniform(), "\n");
  }
  return users;
}

double ByGroup(uint32_t reader, uint32_t item) { return item % 4 == GroupOf(reader) ? 0.4 : 0.05; }

// The share of readers whose segment has more of their group than of any other.
double Purity(const Answers& answers, const Dataset& data) {
  std::map<std::string, std::array<double, 4>> counts;
  for (size_t i = 0; i < data.reader_ids.size(); ++i) {
    ++counts[answers.segments[i]][GroupOf(std::stoi(data.reader_ids[i].substr(1)))];
  }
  double agreed = 0;
  for (const auto& [name, groups] : counts) agreed += std::ranges::max(groups);
  return agreed / static_cast<double>(data.reader_ids.size());
}

TEST(Tree, RecoversPlantedGroupsAndStopsThere) {
  for (const bool has_impressions : {true, false}) {
    const PlantedLog log{.chance = ByGroup, .has_impressions = has_impressions};
    const Dataset data = DatasetOf(log.Events(), "", GroupedUsers());
    const v1::TrainedModel model = Trained("tree", data, {.segments = 20});
    EXPECT_EQ(Purity(Answers(model, data), data), 1);
    EXPECT_THAT(model.segments().names(),
                UnorderedElementsAre("device=desk", "device=tablet", EndsWith(", age<=44"),
                                     EndsWith(", age>44")));
  }
}

TEST(Tree, DoesNotSplitOnTastesThatNoAttributeTells) {
  const auto chance = [](uint32_t reader, uint32_t item) {
    return item % 4 == Random(reader).Below(4) ? 0.4 : 0.05;
  };
  const Dataset data = DatasetOf(PlantedLog{.chance = chance}.Events(), "", GroupedUsers());
  for (uint64_t seed = 1; seed <= 5; ++seed) {
    EXPECT_THAT(Trained("tree", data, {.seed = seed}).segments().names(),
                UnorderedElementsAre("everyone"));
  }
}

TEST(Tree, SplitsAnonymousVisits) {
  Random random(1);
  std::string events = "item_id,device,hour\n";
  for (int i = 0; i < 3000; ++i) {
    const uint32_t device = random.Below(2);
    absl::StrAppend(&events, "i", device + random.Below(5), ",d", device, ",h", i % 3, "\n");
  }
  EXPECT_EQ(Trained("tree", DatasetOf(events)).segments().names_size(), 2);
}

TEST(Clusters, RecoverPlantedGroupsFromFeatures) {
  Random random(2);
  std::string users = "id,x,y,noise\n";
  for (uint32_t reader = 0; reader < 2000; ++reader) {
    const uint32_t group = GroupOf(reader);
    absl::StrAppend(&users, "u", reader, ",", (group & 1) + random.Normal() / 8, ",",
                    (group >> 1) + random.Normal() / 8, ",", 9 * random.Normal(), "\n");
  }
  const Dataset data = DatasetOf(PlantedLog{.chance = ByGroup}.Events(), "", users);
  const v1::TrainedModel model = Trained("clusters", data, {.segments = 4});
  EXPECT_GT(Purity(Answers(model, data), data), 0.99);
  EXPECT_THAT(model.segments().names(), testing::Each(testing::ContainsRegex(": (high|low) [xy]")));
}

TEST(Clusters, RecoverPlantedGroupsFromClicksAlone) {
  const auto chance = [](uint32_t reader, uint32_t item) { return ByGroup(reader, item) - 0.04; };
  const Dataset data = DatasetOf(PlantedLog{400, 200, 60'000, chance, false}.Events());
  const v1::TrainedModel model = Trained("clusters", data, {.segments = 4});
  EXPECT_GT(Purity(Answers(model, data), data), 0.95);
}

TEST(Segments, TinyLogsGiveAValidModelOrAReason) {
  const Dataset plain = DatasetOf("user_id,item_id\nu1,a\n");
  const Dataset alike = DatasetOf("user_id,item_id,device\nu1,a,phone\nu2,b,phone\n");
  const Dataset few = DatasetOf("user_id,item_id,device\nu1,a,x\nu2,b,x\nu3,b,y\nu4,b,y\n");
  for (const char* method : {"pca", "projection", "tree"}) {
    EXPECT_THAT(Train(method, plain, {}, {}).status().ToString(), HasSubstr("--users"));
  }
  EXPECT_THAT(Train("pca", alike, {}, {}).status().ToString(), HasSubstr("the same"));
  for (const char* method : {"projection", "clusters", "tree"}) {
    EXPECT_EQ(CheckModel(Trained(method, alike)), absl::OkStatus()) << method;
    EXPECT_EQ(CheckModel(Trained(method, few)), absl::OkStatus()) << method;
  }
  EXPECT_EQ(Trained("pca", few).width(), 1);
  EXPECT_EQ(Trained("pca", few, {.segments = 5}).segments().names_size(), 2);
}

}  // namespace
}  // namespace lede
