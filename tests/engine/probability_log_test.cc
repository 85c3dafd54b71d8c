#include <map>

#include "base/big_endian.h"
#include "journal/group.h"
#include "tests/support/portal.h"

namespace lede::testing {
namespace {

std::vector<stored::Probabilities> Journaled(Store& store) {
  std::vector<stored::Probabilities> all;
  const auto keep = [&](Position /*start*/, std::span<const stored::Record* const> records) {
    for (const stored::Record* record : records) {
      if (record->has_probabilities()) all.push_back(record->probabilities());
    }
  };
  const auto visit = [&](absl::string_view key, absl::string_view page) {
    return VisitPage(page, FromBigEndian(key), keep);
  };
  EXPECT_TRUE(store.Scan(Store::Table::kJournal, "", visit).ok());
  return all;
}

TEST(ProbabilityLog, JournalsWhatExplainSays) {
  const std::shared_ptr<Store> store = NewMemoryStore();
  Portal portal("", 1, store);
  portal.AddItems(6);
  std::vector<v1::RecommendResponse> replies;
  for (; replies.size() < 20; portal.now += kSecond) {
    replies.push_back(portal.Recommend("count: 3 explain: true"));
    portal.Report(EventOn(replies.back()));
  }
  const auto journaled = Journaled(*store);
  ASSERT_EQ(journaled.size(), replies.size());
  for (size_t i = 0; i < replies.size(); ++i) {
    EXPECT_EQ(journaled[i].share(), 1);
    for (int slot = 0; slot < 3; ++slot) {
      EXPECT_FLOAT_EQ(journaled[i].chances(slot), replies[i].items(slot).probability());
    }
  }
}

TEST(ProbabilityLog, KeepsToItsRateAndRecordsTheShareTaken) {
  const std::shared_ptr<Store> store = NewMemoryStore();
  Portal portal("journal { probabilities_per_second: 50 }", 1, store);
  portal.AddItems(6);
  for (int i = 0; i < 20'000; ++i, portal.now += kMillisecond) portal.Recommend("count: 1");
  const auto journaled = Journaled(*store);
  EXPECT_NEAR(journaled.size(), 1000, 50);
  double decisions = 0;
  for (const auto& each : journaled) decisions += 1 / each.share();
  EXPECT_NEAR(decisions, 20'000, 2500);
}

}  // namespace
}  // namespace lede::testing
