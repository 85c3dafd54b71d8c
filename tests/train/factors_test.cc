#include <cmath>
#include <numeric>
#include <vector>

#include "base/logistic.h"
#include "gmock/gmock.h"
#include "lede/random.h"
#include "tests/train/logs.h"
#include "train/methods.h"
#include "trained/model_file.h"

namespace lede {
namespace {

// Reader r likes item i if they are of one kind. The last of each are in no event.
constexpr int kKinds = 5;
constexpr int kReaders = 400;
constexpr int kItems = 150;
constexpr int kNew = 25;

bool Likes(int reader, int item) { return reader % kKinds == item % kKinds; }
double ChanceOf(int reader, int item) { return Likes(reader, item) ? 0.4 : 0.03; }

int DrawClick(int reader, Random& random) {
  for (;;) {
    const auto item = static_cast<int>(random.Below(kItems));
    if (random.Uniform() < ChanceOf(reader, item)) return item;
  }
}

v1::Item ItemOf(int item) {
  v1::Item message;
  message.set_id(absl::StrCat(item));
  message.add_topics(absl::StrCat("kind ", item % kKinds));
  return message;
}

Dataset MakeLog(Responses responses, bool is_described = false) {
  LogText text{"user_id,item_id,type,value\n"};
  Random random(1);
  for (int i = 0; i < kReaders * (responses == Responses::kClicks ? 12 : 60); ++i) {
    const auto reader = static_cast<int>(random.Below(kReaders));
    const int item = responses == Responses::kClicks ? DrawClick(reader, random)
                                                     : static_cast<int>(random.Below(kItems));
    const bool clicked =
        responses != Responses::kImpressions || random.Uniform() < ChanceOf(reader, item);
    absl::StrAppend(&text.events, reader, ",", item, clicked ? ",click," : ",impression,",
                    (Likes(reader, item) ? 40 : 20) + 5 * random.Normal(), "\n");
  }
  if (is_described) {
    text.items = "id,topics\n";
    text.users = "id,club\n";
    for (int i = 0; i < kItems; ++i) absl::StrAppend(&text.items, i, ",kind ", i % kKinds, "\n");
    for (int i = 0; i < kReaders; ++i) absl::StrAppend(&text.users, i, ",c", i % kKinds, "\n");
  }
  return ReadText(text, {.ratings = responses == Responses::kRatings}).value();
}

class Scorer {
 public:
  Scorer(const char* method, const Dataset& data, const TrainOptions& options = {},
         const RowFilter& filter = {})
      : model_(OpenModel(Train(method, data, filter, options).value()).value()) {}

  const TrainedModel& model() const { return *model_; }
  ReaderFacts User(int reader) const { return {model_->FindUser(absl::StrCat(reader))}; }

  double Score(const ReaderFacts& reader, int item,
               std::span<const uint32_t> commenters = {}) const {
    std::vector<float> own(model_->width());
    std::vector<float> other(1 + own.size());
    model_->ReaderVector(reader, own);
    commenters.empty() ? model_->ItemVector(ItemOf(item), other)
                       : model_->CommentedItemVector(ItemOf(item), commenters, other);
    return std::inner_product(own.begin(), own.end(), other.begin() + 1, other[0]);
  }

  // How often a liked item beats another, over readers and `count` items from `first`.
  double Auc(const std::function<ReaderFacts(int)>& facts_of, int first, int count) const {
    double wins = 0;
    double pairs = 0;
    for (int reader = 0; reader < kReaders; reader += 3) {
      const ReaderFacts facts = facts_of(reader);
      for (int item = first; item + 1 < first + count; ++item) {
        if (Likes(reader, item) == Likes(reader, item + 1)) continue;
        const double lead = Score(facts, item) - Score(facts, item + 1);
        wins += lead == 0 ? 0.5 : (lead > 0) == Likes(reader, item);
        ++pairs;
      }
    }
    return wins / pairs;
  }

  double Auc(int first = 0, int count = kItems) const {
    return Auc([&](int reader) { return User(reader); }, first, count);
  }

 private:
  std::shared_ptr<const TrainedModel> model_;
};

class EveryLoss : public testing::TestWithParam<Loss> {};
INSTANTIATE_TEST_SUITE_P(Factors, EveryLoss,
                         testing::Values(Loss::kSquared, Loss::kClassification, Loss::kBpr,
                                         Loss::kRank));

TEST_P(EveryLoss, FindsTastesAndFoldsInANewReaderNearlyAsWell) {
  for (const Responses responses : {Responses::kClicks, Responses::kImpressions}) {
    const Dataset data = MakeLog(responses);
    const Scorer all("factors", data, {.loss = GetParam(), .threads = 2});
    const auto is_left_out = [&](const Row& row) {
      return std::stoi(data.reader_ids[row.reader]) % 6 == 0;
    };
    const Scorer most("factors", data, {.loss = GetParam()}, std::not_fn(is_left_out));
    ASSERT_EQ(most.User(6).row, std::nullopt);
    std::vector<std::vector<ItemKey>> histories(kReaders);
    data.rows.ForEach({}, [&](const Row& row) {
      if (row.value == 0) return;
      histories[std::stoi(data.reader_ids[row.reader])].push_back(
          KeyOfItem(data.items[row.item].id()));
    });
    const auto by_history = [&](int reader) { return ReaderFacts{.history = histories[reader]}; };
    EXPECT_GT(all.Auc(), 0.88);
    EXPECT_GT(most.Auc(by_history, 0, kItems), all.Auc() - 0.04);
  }
}

TEST_P(EveryLoss, PlacesAnUnseenItemByItsTags) {
  const TrainOptions options{.loss = GetParam()};
  EXPECT_GT(Scorer("factors", MakeLog(Responses::kClicks, true), options).Auc(kItems, kNew), 0.93);
  EXPECT_EQ(Scorer("factors", MakeLog(Responses::kClicks), options).Auc(kItems, kNew), 0.5);
}

TEST_P(EveryLoss, PlacesAnUnseenItemByItsCommenters) {
  const Scorer scorer("factors", MakeLog(Responses::kClicks),
                      {.loss = GetParam(), .commenters = true});
  const auto by_kind = [&](int reader, int kind) {
    std::vector<uint32_t> rows;
    for (int i = 1; i <= 4; ++i) rows.push_back(*scorer.User((kind + i * kKinds) % kReaders).row);
    return scorer.Score(scorer.User(reader), kItems, rows);
  };
  int wins = 0;
  for (int reader = 0; reader < kReaders; ++reader) {
    wins += by_kind(reader, reader) > by_kind(reader, reader + 1) ? 1 : 0;
  }
  EXPECT_GT(wins, 0.68 * kReaders);
}

TEST_P(EveryLoss, RepeatsExactlyWithOneSeed) {
  const auto bytes = [&](uint64_t seed) {
    const TrainOptions options{.loss = GetParam(), .passes = 2, .seed = seed};
    return EncodeModel(Train("factors", MakeLog(Responses::kClicks, true), {}, options).value());
  };
  EXPECT_TRUE(bytes(1).value() == bytes(1).value());
  EXPECT_FALSE(bytes(1).value() == bytes(2).value());
}

TEST_P(EveryLoss, TrainsOnOneRow) {
  for (const char* type : {"click", "impression"}) {
    const Dataset data = ReadText({absl::StrCat("user_id,item_id,type\n0,0,", type, "\n")}).value();
    for (const char* method : {"factors", "transitions"}) {
      const Scorer scorer(method, data, {.loss = GetParam()});
      EXPECT_TRUE(std::isfinite(scorer.Score(scorer.User(0), 0)));
    }
  }
}

TEST(Regression, PlacesNewReadersAndItemsByTheirFeatures) {
  for (const Responses kind : {Responses::kClicks, Responses::kImpressions, Responses::kRatings}) {
    Attributes attributes;
    const auto by_club = [&](int reader) {
      attributes["club"] = absl::StrCat("c", reader % kKinds);
      return ReaderFacts{.attributes = &attributes};
    };
    EXPECT_GT(Scorer("regression", MakeLog(kind, true)).Auc(by_club, kItems, kNew), 0.99);
  }
}

TEST(Regression, PredictsChancesAndRatingsOnTheirOwnScales) {
  const Scorer clicks("regression", MakeLog(Responses::kImpressions, true));
  const Scorer ratings("regression", MakeLog(Responses::kRatings));
  EXPECT_TRUE(clicks.model().scores_are_log_odds());
  EXPECT_FALSE(ratings.model().scores_are_log_odds());
  double chance_error = 0;
  double rating_error = 0;
  for (int i = 0; i < kReaders; ++i) {
    const int item = i * 7 / 3 % kItems;
    chance_error += std::abs(Sigmoid(clicks.Score(clicks.User(i), item)) - ChanceOf(i, item));
    rating_error += std::abs(ratings.Score(ratings.User(i), item) - (Likes(i, item) ? 40 : 20));
  }
  EXPECT_LT(chance_error / kReaders, 0.025);
  EXPECT_LT(rating_error / kReaders, 2.5);
}

TEST(Factors, StayFiniteAtEitherEndOfRegularization) {
  for (const Responses kind : {Responses::kClicks, Responses::kImpressions, Responses::kRatings}) {
    const Dataset data = MakeLog(kind, true);
    for (const char* method : {"regression", "transitions"}) {
      for (const double regularization : {1e-3, 1e3}) {
        const TrainOptions options{.passes = 12, .regularization = regularization};
        EXPECT_EQ(CheckModel(Train(method, data, {}, options).value()), absl::OkStatus())
            << method << regularization;
      }
    }
  }
}

TEST(Transitions, LearnWhatFollowsWhat) {
  std::string events = "user_id,item_id\n";
  Random random(1);
  std::vector<uint32_t> places(kReaders);
  for (uint32_t& place : places) place = random.Below(kItems);
  for (int i = 0; i < kReaders * 15; ++i) {
    uint32_t& place = places[i % kReaders];
    place = random.Uniform() < 0.7 ? (place + 1) % kItems : random.Below(kItems);
    absl::StrAppend(&events, i % kReaders, ",", place, "\n");
  }
  const Scorer scorer("transitions", ReadText({events}).value());
  int wins = 0;
  for (int item = 1; item + 1 < kItems; ++item) {
    const ItemKey last[] = {KeyOfItem(absl::StrCat(item))};
    const ReaderFacts reader{.history = last};
    wins += scorer.Score(reader, item + 1) > scorer.Score(reader, item - 1) ? 1 : 0;
  }
  EXPECT_GT(wins, 0.95 * kItems);
}

}  // namespace
}  // namespace lede
