#include <filesystem>

#include "lede/stored/checkpoint.pb.h"
#include "tests/engine/faulty_store.h"
#include "tests/support/portal.h"

namespace lede::testing {
namespace {

using ::testing::HasSubstr;
using Result = v1::EventResult;

constexpr char kConfig[] = "factor_count: 2 modules { name: 'home' } modules { name: 'side' }";

// Everything that a caller can see of the state.
std::string Everything(Portal& portal) {
  std::string all = portal.Call(&Engine::ListItems, "page_size: 10000").DebugString() +
                    portal.Call(&Engine::ListUsers, "page_size: 10000").DebugString();
  for (size_t i = 0; i < 30; ++i) {
    for (const char* module : {"home", "side"})
      all += portal.Stats(ItemId(i), module).DebugString();
  }
  return all;
}

// One of every kind of write, ending with one that is acknowledged. Returns its click.
v1::Event Live(Portal& portal, Random& random) {
  const auto any_user = [&] { return "'user" + std::to_string(random.Below(3000)) + "'"; };
  portal.now += random.Below(40) * kSecond;
  portal.AddItems(2, random.Below(29), "title: '" + std::to_string(random.Next()) + "'");
  std::string users;
  for (int i = 0; i < 150; ++i) {
    users +=
        "users { id: " + any_user() + " factors: [" + std::to_string(random.Normal()) + ", 1] }";
  }
  portal.Call(&Engine::UpsertUsers, users);
  portal.Call(&Engine::DeleteUsers, "ids: " + any_user());
  const auto reply = portal.Recommend(std::string(random.Below(2) ? "module: 'side'" : "") +
                                      " count: 5 user_id: " + any_user() +
                                      " attributes { key: 'device' value: 'phone' }");
  if (random.Below(5) == 0)
    portal.Call(&Engine::DeleteItems, "ids: '" + ItemId(random.Below(30)) + "'");
  v1::Event click = EventOn(reply);
  portal.Send({click, EventOn(reply, 0, "share")});
  return click;
}

TEST(Recovery, APowerCutAtAnyPointLosesNothingAcknowledged) {
  const auto store = std::make_shared<FaultyStore>();
  Portal portal(kConfig, 1, store);
  Random random(6);
  for (int step = 0; step < 120; ++step) {
    const v1::Event click = Live(portal, random);
    if (step % 7 != 0) continue;
    for (const auto& left : {store->AfterPowerCut(), store->AfterKill()}) {
      Portal restarted(kConfig, 1, left);
      ASSERT_EQ(Everything(restarted), Everything(portal)) << "step " << step;
      EXPECT_EQ(restarted.Report(click), Result::DUPLICATE);
      EXPECT_EQ(restarted.Report(click, "type: 'like'"), Result::ACCEPTED);
    }
  }
  EXPECT_GE(portal.Metric("lede_checkpoints_total"), 3);
}

TEST(Recovery, ALostDecisionsIdDoesNotPassForALaterOne) {
  const auto store = std::make_shared<FaultyStore>();
  Portal portal("", 1, store);
  portal.AddItems(1);
  portal.Report(EventOn(portal.Recommend()));
  std::vector<v1::Event> lost(5);
  for (v1::Event& click : lost) click = EventOn(portal.Recommend());
  Portal restarted("", 1, store->AfterPowerCut());
  restarted.now += kSecond;
  for (int i = 0; i < 10; ++i) restarted.Recommend();
  for (const v1::Event& click : lost) EXPECT_EQ(restarted.Report(click), Result::UNKNOWN_DECISION);
  EXPECT_EQ(restarted.Metric("lede_events_on_lost_decisions_total"), 5);
}

TEST(Recovery, AFailedWriteIsSafeToSendAgainAndServingGoesOn) {
  for (const auto fault :
       {FaultyStore::Fault::kRefuse, FaultyStore::Fault::kWriteButReportFailure}) {
    const auto store = std::make_shared<FaultyStore>();
    Portal portal("", 1, store);
    portal.AddItems(1);
    v1::FeedbackRequest request;
    *request.add_events() = EventOn(portal.Recommend());
    store->fault = fault;
    EXPECT_TRUE(absl::IsUnavailable(portal.engine().Call(&Engine::Feedback, request).status()));
    const v1::Event meanwhile = EventOn(portal.Recommend());
    EXPECT_EQ(portal.Stats("item0").click_count(), 0);
    EXPECT_GT(portal.Metric("lede_store_write_failures_total"), 0);

    store->fault = FaultyStore::Fault::kNone;
    portal.Send({request.events(0), meanwhile});
    Portal restarted("", 1, store->AfterPowerCut());
    for (Portal* each : {&portal, &restarted}) {
      EXPECT_EQ(each->Stats("item0").impression_count(), 2);
      EXPECT_EQ(each->Stats("item0").click_count(), 2);
    }
  }
}

size_t BytesIn(Store& store, Store::Table table) {
  size_t bytes = 0;
  const auto add = [&](absl::string_view /*key*/, absl::string_view value) {
    bytes += value.size();
    return absl::OkStatus();
  };
  EXPECT_TRUE(store.Scan(table, "", add).ok());
  return bytes;
}

TEST(Retention, BoundsTheJournalBySizeAndByAgeAndKeepsTheTotals) {
  for (const std::string limit : {"max_bytes: 1048576", "retention { seconds: 450 }"}) {
    const std::string config = "journal { " + limit + " }";
    const std::shared_ptr<Store> store = NewMemoryStore();
    auto portal = std::make_unique<Portal>(config, 1, store);
    portal->AddItems(100);
    v1::Event old = EventOn(portal->Recommend());
    v1::Event recent;
    for (int i = 0; i < 5000; ++i, portal->now += kSecond) {
      const auto reply = portal->Recommend();
      if (i == 4600) recent = EventOn(reply);
    }
    EXPECT_LT(BytesIn(*store, Store::Table::kJournal), 1'250'000);
    portal.reset();
    portal = std::make_unique<Portal>(config, 1, store);
    EXPECT_EQ(portal->Report(old, At("time", 0)), Result::LATE);
    EXPECT_EQ(portal->Report(recent), Result::ACCEPTED);
    EXPECT_EQ(portal->Stats("item7").impression_count(), 5001);
  }
}

class OnDisk : public ::testing::Test {
 protected:
  ~OnDisk() override { std::filesystem::remove_all(directory_); }

  const std::string directory_ = ::testing::TempDir() + "lede-" + std::to_string(getpid());
};

TEST_F(OnDisk, AllIsThereAfterAShutdown) {
  Random random(8);
  std::string before;
  for (int run = 0; run < 3; ++run) {
    Portal portal(kConfig, 1, Value(OpenDiskStore(directory_)));
    if (run > 0) {
      EXPECT_EQ(Everything(portal), before);
    }
    portal.now += run * kHour;
    for (int step = 0; step < 20; ++step) Live(portal, random);
    before = Everything(portal);
  }
}

TEST_F(OnDisk, ADirectoryInUseOrMissingItsIndexIsRefused) {
  {
    const Portal portal("", 1, Value(OpenDiskStore(directory_)));
    EXPECT_THAT(OpenDiskStore(directory_).status().ToString(), HasSubstr("in use"));
  }
  std::filesystem::remove(directory_ + "/rocksdb/CURRENT");
  EXPECT_THAT(OpenDiskStore(directory_).status().ToString(), HasSubstr("CURRENT"));
}

TEST(Recovery, ALaterFormatIsRefused) {
  const auto store = NewMemoryStore();
  Store::Batch batch;
  batch.Put(Store::Table::kCheckpoint, "a",
            stored::Identity(Text{"format_version: 99"}).SerializeAsString());
  ASSERT_TRUE(store->Write(batch, true).ok());
  EXPECT_THAT(Engine::Open({}, *store).status().ToString(), HasSubstr("use a newer lede"));
}

TEST(Recovery, MarksAnEarlierFormatAndKeepsItsKey) {
  const auto store = NewMemoryStore();
  stored::Identity identity = Text{"format_version: 1 decision_id_key: 'sixteen letters!'"};
  Store::Batch batch;
  batch.Put(Store::Table::kCheckpoint, "a", identity.SerializeAsString());
  ASSERT_TRUE(store->Write(batch, true).ok());
  ASSERT_TRUE(Engine::Open({}, *store).ok());
  std::string bytes;
  ASSERT_TRUE(Value(store->Get(Store::Table::kCheckpoint, "a", bytes)));
  identity.set_format_version(2);
  EXPECT_EQ(bytes, identity.SerializeAsString());
}

}  // namespace
}  // namespace lede::testing
