#include "insight/audience.h"

#include "tests/insight/desk.h"

namespace lede {
namespace {

bool Covers(const v1::GetAudienceResponse::Count& count, double readers) {
  return count.low() <= readers && readers <= count.high();
}

TEST(Audience, IsExactWhileSmallAndLastsFourWeeks) {
  Desk desk;
  desk.Publish("final", {"Sport/Tennis"});
  desk.Publish("derby", {" sport > football", "Local"});
  for (int i = 0; i < 1000; ++i) desk.Report("read", "final", Name("reader-", i));
  desk.Wait(8 * kDay);
  for (int i = 700; i < 1500; ++i) desk.Report("click", "derby", Name("reader-", i));
  desk.Report("read", "derby");

  const auto pair = desk.Audience({"sport/TENNIS", "local"});
  EXPECT_EQ(ToMicros(pair.since()), kStart);
  EXPECT_EQ(pair.all().readers(), 1500);
  EXPECT_EQ(pair.topics(0).count().readers(), 1000);
  EXPECT_EQ(pair.both().low(), 300);
  EXPECT_EQ(pair.both().high(), 300);
  EXPECT_EQ(pair.either().readers(), 1500);
  const auto largest = desk.Audience();
  ASSERT_EQ(largest.topics_size(), 4);
  EXPECT_EQ(largest.topics(0).topic(), "Sport");
  EXPECT_EQ(largest.topics(0).count().readers(), 1500);
  EXPECT_EQ(desk.Audience({"opera"}).topics(0).count().high(), 0);
  desk.Save();
  for (const auto& [key, value] : desk.rows) EXPECT_EQ(value.find("reader-"), value.npos);

  desk.Wait(20 * kDay);
  EXPECT_EQ(desk.Audience({"sport"}).topics(0).count().readers(), 800);
  EXPECT_EQ(ToMicros(desk.Audience().since()), kStart + 7 * kDay);
  desk.Wait(7 * kDay);
  EXPECT_EQ(desk.Audience().topics_size(), 0);
}

TEST(Audience, IntervalsCover) {
  int covered = 0;
  for (int seed = 0; seed < 100; ++seed) {
    insight::Audience audience;
    Random random(seed);
    v1::Item a, b;
    a.add_topics("a");
    b.add_topics("b");
    for (int i = 0; i < 20'000; ++i) {
      const uint64_t reader = random.Next();
      if (i < 15'000) audience.AddRead(reader, a, kStart + random.Below(28) * kDay);
      if (i >= 13'000 && i < 18'000) audience.AddRead(reader, b, kStart + random.Below(28) * kDay);
      audience.AddRead(reader, {}, kStart);
    }
    v1::GetAudienceRequest request;
    *request.mutable_topics() = a.topics();
    request.add_topics("b");
    v1::GetAudienceResponse reply;
    audience.Describe(request, reply);
    covered += Covers(reply.all(), 20'000) + Covers(reply.topics(0).count(), 15'000) +
               Covers(reply.topics(1).count(), 5000) + Covers(reply.both(), 2000) +
               Covers(reply.either(), 18'000);
  }
  EXPECT_NEAR(covered, 0.95 * 500, 17);
}

TEST(Audience, IntervalsAllowForForgottenTopics) {
  Desk desk;
  for (int i = 0; i < 3000; ++i) desk.Publish(Name("s", i), {"news", Name("t", i)});
  for (int round = 0; round < 3; ++round) {
    for (int i = 0; i < 3000; ++i, desk.Wait(kSecond))
      desk.Report("read", Name("s", i), Name("u", round * 500 + i % 500));
  }
  int inexact = 0;
  for (int i = 0; i < 3000; ++i) {
    const auto count = desk.Audience({Name("t", i)}).topics(0).count();
    EXPECT_TRUE(Covers(count, 3));
    inexact += count.readers() != 3;
  }
  EXPECT_GT(inexact, 1900);
  EXPECT_EQ(desk.Audience({"news"}).topics(0).count().high(), 1500);
}

TEST(Audience, RefusesBadRequests) {
  const Desk desk;
  for (const auto& topics : {std::vector<std::string>{"a", "b", "c"}, {""}, {" / "}}) {
    v1::GetAudienceRequest request;
    for (const std::string& topic : topics) request.add_topics(topic);
    v1::GetAudienceResponse response;
    EXPECT_THAT(std::string(desk.insights->GetAudience(request, response).message()),
                testing::HasSubstr("topics"));
  }
}

}  // namespace
}  // namespace lede
