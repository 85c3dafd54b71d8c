#include <future>
#include <thread>

#include "tests/engine/faulty_store.h"
#include "tests/support/portal.h"

namespace lede::testing {
namespace {

using Result = v1::EventResult;

class WallClock : public ::testing::Test {
 protected:
  WallClock() { portal_.AddItems(1); }

  std::atomic<Micros> now_ = kStart;
  EngineOptions options_{.wall_clock = [this] { return absl::FromUnixMicros(now_); }, .seed = 1};
  std::shared_ptr<FaultyStore> store_ = std::make_shared<FaultyStore>();
  Portal portal_{"", options_, store_};
};

TEST_F(WallClock, IgnoresRequestTimesAndClampsFutureEventTimes) {
  portal_.Upsert("id: 'embargoed'" + At("publish_time", kHour));
  const auto reply = portal_.Recommend(At("time", kDay));
  ASSERT_EQ(reply.items_size(), 1);
  EXPECT_EQ(portal_.Report(EventOn(reply), At("time", kDay)), Result::ACCEPTED);
  now_ += kHour;
  EXPECT_EQ(portal_.Recommend().items_size(), 2);
  EXPECT_EQ(portal_.Report(EventOn(reply, 0, "share")), Result::LATE);
}

TEST_F(WallClock, TheSeedDoesNotGiveAwayTheKey) {
  Portal twin("", options_, NewMemoryStore());
  twin.AddItems(1);
  portal_.Recommend();
  EXPECT_EQ(portal_.Report(EventOn(twin.Recommend())), Result::UNKNOWN_DECISION);
  EXPECT_EQ(portal_.Metric("lede_events_on_lost_decisions_total"), 0);
}

TEST_F(WallClock, ItemsComeBackWhenAClockThatRanAheadIsCorrected) {
  portal_.Upsert("id: 'item0'" + At("expire_time", kHour));
  for (const Micros time : {kStart + 365 * kDay, kStart}) {
    now_ = time;
    portal_.Upsert("id: 'nudge' pools: 'none'");
  }
  EXPECT_THAT(portal_.Shown(), ::testing::Contains("item0"));
}

TEST_F(WallClock, CountsAreExactUnderConcurrentCallers) {
  constexpr int kThreads = 4;
  constexpr int kVisits = 1500;
  std::vector<std::jthread> threads;
  threads.reserve(kThreads);
  for (int thread = 0; thread < kThreads; ++thread) {
    threads.emplace_back([&, thread] {
      const std::string own = "own" + std::to_string(thread);
      for (int i = 0; i < kVisits; ++i) {
        now_ += kMillisecond;
        // Every thread makes the same request and reports the same click.
        const auto reply =
            portal_.Recommend("candidate_ids: 'item0' request_id: '" + std::to_string(i) + "'");
        if (i % 10 != 0) continue;
        portal_.Report(EventOn(reply));
        portal_.Upsert("id: '" + own + "'");
        EXPECT_THAT(portal_.Shown("dry_run: true"), ::testing::Contains(own));
        portal_.Call(&Engine::DeleteItems, "ids: '" + own + "'");
        EXPECT_THAT(portal_.Shown("dry_run: true"), ::testing::Not(::testing::Contains(own)));
      }
    });
  }
  threads.clear();
  EXPECT_EQ(portal_.Stats("item0").impression_count(), kVisits);
  EXPECT_EQ(portal_.Stats("item0").click_count(), kVisits / 10);
}

TEST_F(WallClock, ALargeBatchLeavesItsCallersThreadFreeAndItsRepliesAreBounded) {
  portal_.Upsert("id: 'item0' payload: '" + std::string(1'000'000, 'x') + "'");
  v1::BatchRecommendRequest batch;
  for (int i = 0; i < 300; ++i) *batch.add_requests() = portal_.Complete({});
  v1::BatchRecommendResponse lists;
  std::promise<std::thread::id> answerer;
  portal_.engine().BatchRecommend(batch, lists, [&](const absl::Status& /*status*/) {
    answerer.set_value(std::this_thread::get_id());
  });
  EXPECT_NE(answerer.get_future().get(), std::this_thread::get_id());
  EXPECT_THAT(lists.responses(299).error().message(), ::testing::HasSubstr("over 256 MiB"));
  EXPECT_EQ(portal_.Stats("item0").impression_count(), (256 << 20) / 1'000'205);
}

TEST_F(WallClock, AMergeSeesTheWritesJustBeforeIt) {
  const v1::FeedbackRequest dislike =
      Text{"events { type: 'dislike' session_id: 's' item_id: 'item0' }"};
  v1::FeedbackResponse outcome;
  portal_.engine().Feedback(dislike, outcome, [](const absl::Status& /*status*/) {});
  portal_.Call(&Engine::MergeUsers, "merges { user_id: 'ann' from_session_id: 's' }");
  EXPECT_THAT(portal_.Shown("user_id: 'ann'"), ::testing::IsEmpty());
}

TEST_F(WallClock, AStalledDiskHoldsUpNoRequestAndFillsOnlyABoundedQueue) {
  v1::RecommendRequest request;
  for (int i = 0; i < 60; ++i) (*request.mutable_attributes())[ItemId(i)] = std::string(4000, 'x');
  store_->fault = FaultyStore::Fault::kStall;
  const auto early = portal_.Recommend(request);
  v1::RecommendResponse late;
  int served = 1;
  for (; portal_.Metric("lede_decisions_lost_total") == 0 && served < 1000; ++served) {
    late = portal_.Recommend(request);
  }
  store_->fault = FaultyStore::Fault::kNone;
  store_->fault.notify_all();
  EXPECT_EQ(portal_.Report(EventOn(early)), Result::ACCEPTED);
  EXPECT_EQ(portal_.Report(EventOn(late)), Result::UNKNOWN_DECISION);
  EXPECT_EQ(portal_.Stats("item0").impression_count(), served - 1);
}

}  // namespace
}  // namespace lede::testing
