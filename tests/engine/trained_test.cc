#include <atomic>
#include <thread>

#include "absl/strings/str_cat.h"
#include "base/logistic.h"
#include "tests/engine/faulty_store.h"
#include "tests/support/portal.h"
#include "trained/model_file.h"

namespace lede::testing {
namespace {

using ::testing::HasSubstr;

constexpr char kConfig[] = "journal { probabilities_per_second: 0 }";
constexpr int kUsers = 400;
constexpr int kItems = 4;
constexpr double kQuarter = std::numbers::pi / 2;

// Users and items lie on a circle, and a user likes the item that is nearest.
double AngleOfUser(int user) { return 4 * kQuarter * user / kUsers; }
std::string User(int user) { return "user" + std::to_string(user); }

struct Recipe {
  // Both sets of vectors are turned by this, which changes no score.
  double turn = 0;
  float user_scale = 1;
  float item_scale = 1;
};

v1::TrainedModel ModelOf(Recipe recipe) {
  v1::TrainedModel model = Text{"method: 'circle' width: 2"};
  for (int user = 0; user < kUsers; ++user) {
    model.add_user_ids(User(user));
    for (const double phase : {0.0, kQuarter}) {
      model.add_user_vectors(recipe.user_scale *
                             static_cast<float>(std::cos(AngleOfUser(user) + recipe.turn - phase)));
    }
  }
  *model.mutable_sample_vectors() = model.user_vectors();
  for (int item = 0; item < kItems && recipe.item_scale != 0; ++item) {
    model.add_item_ids(ItemId(item));
    model.add_item_vectors(-7);
    for (const double phase : {0.0, kQuarter}) {
      model.add_item_vectors(recipe.item_scale *
                             static_cast<float>(std::cos(item * kQuarter + recipe.turn - phase)));
    }
  }
  *model.mutable_fold_in() = Text{
      "covariance: [1, 0, 0, 1] precision: 9 target: -6 offset: [0, 0] correction: [1, 0, 0, 1]"};
  return model;
}

absl::StatusOr<v1::LoadModelResponse> LoadFile(Portal& portal, const std::string& file,
                                               const std::string& name = "") {
  v1::LoadModelRequest request;
  request.set_name(name);
  for (size_t start = 0;; start += 2000) {
    request.set_offset(static_cast<int64_t>(start));
    request.set_part(file.substr(start, 2000));
    request.set_has_more(start + 2000 < file.size());
    auto response = portal.engine().Call(&Engine::LoadModel, request);
    if (!response.ok() || !request.has_more()) return response;
  }
}

v1::ModelSlot Load(Portal& portal, Recipe recipe, const std::string& name = "") {
  return Value(LoadFile(portal, Value(EncodeModel(ModelOf(recipe))), name)).slot();
}

// How many of the four users who sit on an item get it first.
int Suited(Portal& portal, const std::string& extra = "") {
  int suited = 0;
  for (int item = 0; item < kItems; ++item) {
    const std::string user = User(item * kUsers / kItems);
    suited += portal.Shown(absl::StrCat("dry_run: true user_id: '", user, "' ", extra))[0] ==
              ItemId(item);
  }
  return suited;
}

// Returns the clicks, unsent.
std::vector<v1::Event> Visit(Portal& portal, int visits) {
  Random random(portal.now);
  std::vector<v1::Event> clicks;
  for (int i = 0; i < visits; ++i, portal.now += kMillisecond) {
    const auto user = static_cast<int>(random.Below(kUsers));
    const auto reply = portal.Recommend("count: 1 user_id: '" + User(user) + "'");
    const auto item = static_cast<double>(NumberOf(reply.items(0).item_id()));
    if (random.Uniform() < Sigmoid(-2 + 2 * std::cos(AngleOfUser(user) - item * kQuarter)))
      clicks.push_back(EventOn(reply));
  }
  return clicks;
}

void Learn(Portal& portal, int visits) {
  for (int done = 0; done < visits; done += 20) portal.Send(Visit(portal, 20));
}

double CtrOfItem0(Portal& portal, int user) {
  return portal.Recommend("dry_run: true candidate_ids: 'item0' user_id: '" + User(user) + "'")
      .items(0)
      .ctr();
}

TEST(TrainedModel, PersonalisesBeforeAnyClickWhateverItsUnits) {
  for (const float scale : {1e-3F, 1.0F, 300.0F}) {
    Portal portal(kConfig);
    portal.AddItems(2);
    EXPECT_EQ(Load(portal, {.user_scale = scale}).modules(0), "home");
    portal.AddItems(2, 2);
    EXPECT_EQ(Suited(portal), 4);
    EXPECT_NEAR(portal.Stats("item0").estimated_ctr(), 0.03, 0.01);
    EXPECT_LT(CtrOfItem0(portal, 0), 0.1);
  }
}

TEST(TrainedModel, FoldsInANewReaderAndForgetsADeletedOne) {
  const auto store = std::make_shared<FaultyStore>();
  Portal portal(kConfig, 1, store);
  portal.AddItems(kItems);
  Load(portal, {});
  const auto newcomer = portal.Shown(
      "dry_run: true session_id: 's' recent_item_ids: 'item1' "
      "exclude_ids: 'item1'");
  EXPECT_EQ(newcomer.back(), "item3");
  const double stranger = CtrOfItem0(portal, kUsers);
  EXPECT_GT(CtrOfItem0(portal, 0), 1.5 * stranger);
  portal.Call(&Engine::DeleteUsers, "ids: 'user0'");
  EXPECT_EQ(CtrOfItem0(portal, 0), stranger);
  portal.now += kHour;
  portal.Report(EventOn(portal.Recommend()));
  Portal restarted(kConfig, 1, store->AfterKill());
  EXPECT_EQ(CtrOfItem0(restarted, 0), CtrOfItem0(restarted, kUsers));
}

TEST(TrainedModel, EvidenceFollowsFactorsThatTurnAndComeBack) {
  Portal portal(kConfig);
  portal.AddItems(kItems);
  // With no items in the model, all that is known of them is learned online.
  Load(portal, {.item_scale = 0});
  Learn(portal, 4000);
  const double keen = CtrOfItem0(portal, 0);
  ASSERT_EQ(Suited(portal), 4);
  Load(portal, {.turn = 2.5, .user_scale = 40, .item_scale = 0});
  EXPECT_EQ(Suited(portal), 4);
  EXPECT_NEAR(CtrOfItem0(portal, 0), keen, 0.05);
  EXPECT_EQ(portal.Call(&Engine::RollBackModel, "").slot().serving().version(), 1);
  EXPECT_NEAR(CtrOfItem0(portal, 0), keen, 0.05);
  EXPECT_ANY_THROW(portal.Call(&Engine::RollBackModel, ""));
}

TEST(TrainedModel, ClicksFromBeforeASwapCountButDoNotMislead) {
  Portal portal(kConfig);
  portal.AddItems(kItems);
  Load(portal, {});
  const std::vector<v1::Event> late = Visit(portal, 1000);
  Load(portal, {.turn = 2 * kQuarter});
  portal.Send(late);
  EXPECT_EQ(portal.Metric("lede_clicks_total"), late.size());
  EXPECT_EQ(Suited(portal), 4);
}

TEST(TrainedModel, ClicksOverruleAModelThatIsWrong) {
  Portal portal(kConfig);
  portal.AddItems(kItems - 1);
  Load(portal, {.item_scale = -1});
  Learn(portal, 5000);
  EXPECT_GT(CtrOfItem0(portal, 0), 3 * CtrOfItem0(portal, kUsers / 2));
  // It is no longer believed about an item that has yet to be shown.
  portal.AddItems(1, 3);
  const auto ctr = [&](int user) {
    return portal.Recommend("dry_run: true candidate_ids: 'item3' user_id: '" + User(user) + "'")
        .items(0)
        .ctr();
  };
  EXPECT_GT(ctr(3 * kUsers / 4), ctr(kUsers / 4));
}

TEST(TrainedModel, ABadFileLeavesTheOldModelServing) {
  Portal portal(kConfig);
  portal.AddItems(kItems);
  Load(portal, {});
  const std::string file = Value(EncodeModel(ModelOf({.item_scale = -1})));
  std::string flipped = file;
  flipped[file.size() / 2] ^= 1;
  for (const std::string& bad : {std::string(), file.substr(0, file.size() - 1), flipped})
    EXPECT_FALSE(LoadFile(portal, bad).ok());
  EXPECT_THAT([&] { portal.Call(&Engine::LoadModel, "offset: 9 part: 'x'"); },
              ::testing::ThrowsMessage<std::runtime_error>(HasSubstr("start again")));
  EXPECT_EQ(Suited(portal), 4);
  // Nor does the same file again count as a new version.
  EXPECT_EQ(Load(portal, {}).serving().version(), 1);
  EXPECT_FALSE(portal.Call(&Engine::UnloadModel, "").slot().has_serving());
  EXPECT_EQ(Suited(portal), 1);
  portal.Call(&Engine::RollBackModel, "");
  EXPECT_EQ(Suited(portal), 4);
  for (int i = 0; i < 2; ++i) portal.Call(&Engine::UnloadModel, "");
  EXPECT_EQ(portal.Call(&Engine::ListModels, "").slots_size(), 0);
}

TEST(TrainedModel, ArmsMayUseDifferentModels) {
  Portal portal(
      "modules { name: 'home' experiment { name: 'x' arms { name: 'old' } "
      "arms { name: 'new' config { model { trained: 'next' } } } "
      "arms { name: 'none' config { model { trained: '' } } } } }");
  portal.AddItems(kItems);
  Load(portal, {.item_scale = -1});
  Load(portal, {}, "next");
  EXPECT_EQ(Suited(portal, "arm: 'old'"), 0);
  EXPECT_EQ(Suited(portal, "arm: 'new'"), 4);
  EXPECT_EQ(Suited(portal, "arm: 'none'"), 1);
}

TEST(TrainedModel, SegmentsDivideAMostPopularModule) {
  Portal portal("modules { name: 'home' model { kind: MOST_POPULAR segments: 'segment' } } " +
                std::string(kConfig));
  portal.AddItems(kItems);
  v1::TrainedModel model = ModelOf({});
  *model.mutable_segments() =
      Text{"names: ['e', 'n', 'w', 's'] centroids: [1, 0, 0, 1, -1, 0, 0, -1]"};
  Value(LoadFile(portal, Value(EncodeModel(model))));
  EXPECT_EQ(Suited(portal), 1);
  Learn(portal, 3000);
  EXPECT_EQ(Suited(portal), 4);
  EXPECT_EQ(CtrOfItem0(portal, 0), CtrOfItem0(portal, 1));
}

TEST(TrainedModel, ASegmentDoesNotHideAPlaceFromABlock) {
  Portal portal(kConfig);
  portal.AddItems(kItems);
  Value(LoadFile(portal,
                 Value(EncodeModel(Text{"method: 'tree' segments { names: 'all' tree {} }"}))));
  portal.Call(&Engine::PutRule,
              "author: 'Ann' rule { action: BLOCK item_id: 'item0' segment { key: 'country' value: "
              "'fr' } }");
  EXPECT_EQ(
      portal.Shown("no_personalization: true attributes { key: 'country' value: 'fr' }").size(), 3);
}

TEST(TrainedModel, SurvivesRestartsAndFreesOldFiles) {
  const auto store = std::make_shared<FaultyStore>();
  Portal portal(kConfig, 1, store);
  portal.AddItems(kItems);
  const auto everything = [](Portal& of) {
    return of.Call(&Engine::ListModels, "").DebugString() + of.Stats("item0").DebugString() +
           of.Stats("item1").DebugString();
  };
  for (int round = 0; round < 8; ++round) {
    if (round == 5) {
      portal.Call(&Engine::RollBackModel, "");
    } else {
      Load(portal, {.turn = 1.0 * round});
    }
    portal.now += round % 3 == 1 ? kHour : 0;
    Learn(portal, 100);
    Portal restarted(kConfig, 1, store->AfterPowerCut());
    restarted.now = portal.now;
    ASSERT_EQ(everything(restarted), everything(portal)) << round;
    ASSERT_EQ(Suited(restarted), 4);
  }
  int files = 0;
  ASSERT_TRUE(store
                  ->Scan(Store::Table::kCheckpoint, "f",
                         [&](absl::string_view key, absl::string_view /*value*/) {
                           files += key[0] == 'f';
                           return absl::OkStatus();
                         })
                  .ok());
  EXPECT_EQ(files, 2);
}

TEST(TrainedModel, RequestsNeverMixTwoModels) {
  Portal portal(kConfig, {.seed = 1}, NewMemoryStore());
  portal.AddItems(kItems);
  Load(portal, {});
  std::atomic<bool> is_over = false;
  std::thread swapper([&] {
    for (int i = 1; i <= 30; ++i) Load(portal, {.turn = 2.0 * i});
    is_over = true;
  });
  int wrong = 0;
  while (!is_over) wrong += 4 - Suited(portal);
  swapper.join();
  EXPECT_EQ(wrong, 0);
}

}  // namespace
}  // namespace lede::testing
