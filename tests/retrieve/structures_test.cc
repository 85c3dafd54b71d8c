#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>
#include <numeric>

#include "lede/random.h"
#include "retrieve/library.h"
#include "retrieve/vector_index.h"

namespace lede {
namespace {

TEST(SharedMap, ActsAsAMapAndItsCopiesNeverChange) {
  using Shared = SharedMap<absl::flat_hash_map<uint32_t, int>, 4>;
  std::vector<std::pair<Shared, std::map<uint32_t, int>>> versions(1);
  Random random(1);
  for (int step = 0; step < 3000; ++step) {
    auto& [shared, plain] = versions.back();
    const uint32_t key = random.Below(500);
    if (random.Below(4) == 0) {
      shared.Erase(key);
      plain.erase(key);
    } else {
      shared.Edit(key) = plain[key] = step;
    }
    if (step % 100 == 0) versions.push_back(versions.back());
  }
  for (const auto& [shared, plain] : versions) {
    std::map<uint32_t, int> visited;
    shared.Visit([&](uint32_t key, int value) { visited[key] = value; });
    EXPECT_EQ(visited, plain);
    EXPECT_EQ(shared.size(), plain.size());
    for (uint32_t key = 0; key < 500; ++key)
      ASSERT_EQ(shared.Find(key) != nullptr, plain.contains(key));
  }
}

ItemNumber DrawByZipf(double most, Random& random) {
  return static_cast<ItemNumber>(std::pow(most, random.Uniform()));
}

TEST(Graph, KeepsTheHeavyLinksWithinItsBound) {
  constexpr size_t kLinks = 32;
  Graph graph(kDay, {1e9F, kLinks});
  std::map<ItemNumber, float> truth;
  Random random(2);
  for (int i = 0; i < 20'000; ++i) {
    const ItemNumber item = DrawByZipf(2000, random);
    ++truth[item];
    graph.Add(7, {{{item, 1}}}, 0);
  }
  std::vector<Link> links;
  const float total = graph.Read(7, 0, SIZE_MAX, links);
  EXPECT_EQ(total, 20'000);
  EXPECT_LE(links.size(), kLinks);
  EXPECT_TRUE(std::ranges::is_sorted(links, std::greater(), &Link::weight));
  for (const auto& [item, count] : truth) {
    const auto link = std::ranges::find(links, item, &Link::item);
    const float kept = link == links.end() ? 0 : link->weight;
    EXPECT_LE(kept, count);
    EXPECT_GE(kept, count - total / kLinks);
  }
  EXPECT_FLOAT_EQ(graph.Read(7, 2 * kDay, 1, links), 5000);
}

TEST(Graph, DropsItsLightestNodesAndSavesThat) {
  Graph graph(kDay, {100, 4});
  graph.Add(0, {{{1, 50}}}, 0);
  std::set<uint32_t> stored;
  for (uint32_t node = 1; node < 2 * Graph::kMaxNodes; ++node) {
    graph.Add(node, {{{1, 1}}}, 0);
    if (node % 30'000 != 0) continue;
    graph.Save([&](uint32_t key, const std::optional<std::string>& bytes) {
      stored.erase(key);
      if (bytes) stored.insert(key);
    });
    EXPECT_LE(stored.size(), Graph::kMaxNodes);
  }
  std::vector<Link> links;
  EXPECT_EQ(graph.Read(0, 0, 1, links), 50);
}

TEST(Counts, AreExactlyDecayedAndTheirLeadersAreTheHighest) {
  Counts counts(kHour);
  std::vector<double> truth(1000);
  Random random(3);
  constexpr Micros kEnd = 1'800'000'000 * kSecond;
  for (Micros time = kEnd - 2 * kDay; time < kEnd; time += 5 * kSecond) {
    const ItemNumber item = DrawByZipf(1000, random);
    const Micros late = time - random.Below(3600) * kSecond;
    counts.Add(item, late);
    truth[item] += Remaining(kEnd - late, kHour);
  }
  stored::Counts saved;
  counts.Save(saved);
  Counts restored(kHour);
  restored.Restore(saved);
  std::vector<double> highest = truth;
  std::ranges::sort(highest, std::greater());
  for (const Counts& each : {counts, restored}) {
    ASSERT_EQ(each.leaders().size(), Counts::kLeaders);
    for (size_t rank = 0; rank < Counts::kLeaders; ++rank) {
      const Link leader = each.leaders()[rank];
      EXPECT_NEAR(leader.weight * each.UnitAt(kEnd), highest[rank], 0.01);
      EXPECT_NEAR(truth[leader.item], highest[rank], 0.01);
    }
  }
}

TEST(MinHash, ReadersShareAWideClusterAsOftenAsTheirJaccardSimilarity) {
  double wide = 0;
  double close = 0;
  constexpr ItemNumber kPairs = 2000;
  for (ItemNumber pair = 0; pair < kPairs; ++pair) {
    std::vector<ItemNumber> items(40);
    std::iota(items.begin(), items.end(), 40 * pair);
    const auto one = ClustersOf(std::span(items).first(30));
    const auto other = ClustersOf(std::span(items).last(30));
    for (size_t i = 0; i < one.size(); ++i) (i < 4 ? wide : close) += one[i] == other[i];
  }
  EXPECT_NEAR(wide / (4 * kPairs), 0.5, 0.02);
  EXPECT_NEAR(close / (4 * kPairs), 0.25, 0.02);
}

TEST(ContentProfile, WeighsRareTermsMostAndComparesByCosineAndJaccard) {
  Vocabulary vocabulary;
  const auto profile = [&](const std::string& title, const std::vector<std::string>& topics) {
    v1::Item item;
    item.set_title(title);
    item.mutable_topics()->Assign(topics.begin(), topics.end());
    return vocabulary.Profile(item, Vocabulary::Counted::kNo);
  };
  for (int i = 0; i < 99; ++i) profile("the " + std::to_string(i), {});
  const ContentProfile ferry = profile("The ferry", {});
  ASSERT_EQ(ferry.words.size(), 2);
  EXPECT_NEAR(ferry.words[0].weight / ferry.words[1].weight,
              std::log(101 / 1.5) / std::log(101 / 100.5), 1);

  TermMatcher matcher;
  matcher.Set(profile("", {"Sport/Tennis", "rain"}).tags);
  const ContentProfile other = profile("", {"sport > tennis", "wind", "sun"});
  EXPECT_FLOAT_EQ(matcher.Jaccard(other.tags), 2.0F / 5);
  EXPECT_FLOAT_EQ(matcher.Cosine(other.tags), 2 / std::sqrt(12.0F));
  EXPECT_EQ(matcher.CosineOfWords(other.words), 0);
}

TEST(VectorIndex, FindsTheBestRowsAndAtOnceFollowsChanges) {
  constexpr size_t kWidth = 7;
  Random random(4);
  const auto draw = [&] {
    std::vector<float> vector(kWidth);
    for (float& value : vector) value = static_cast<float>(random.Normal() / std::sqrt(kWidth));
    return vector;
  };
  std::vector<std::vector<float>> rows(60'000);
  std::ranges::generate(rows, draw);
  VectorIndexer indexer;
  indexer.Reset(kWidth);
  const auto read = [&](uint32_t row, float* vector) {
    vector[0] = 0;
    std::ranges::copy(rows[row], vector + 1);
    return true;
  };
  indexer.Build({rows.size(), read}, /*at_once=*/true);
  for (int trial = 0; trial < 20; ++trial) {
    const std::vector<float> query = draw();
    const auto found = [&] {
      std::vector<ScoredRow> scored;
      indexer.Share().Search(query, 5, 1, scored);
      return std::ranges::max(scored, {}, &ScoredRow::score).row;
    };
    const auto score = [&](const std::vector<float>& row) {
      return std::inner_product(row.begin(), row.end(), query.begin(), 0.0F);
    };
    const auto best =
        static_cast<uint32_t>(std::ranges::max_element(rows, {}, score) - rows.begin());
    ASSERT_EQ(found(), best);
    indexer.Remove(best);
    rows[best].assign(kWidth, 0);
    EXPECT_NE(found(), best);
    indexer.Set(best, 50, query);
    EXPECT_EQ(found(), best);
    indexer.Set(best, 0, rows[best]);
  }
}

}  // namespace
}  // namespace lede
