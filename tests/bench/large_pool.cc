// Trains one module over a large and changing pool, in process and under the wall clock, and then
// compares its index with an exact scan.

#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <numeric>

#include "absl/flags/flag.h"
#include "base/logistic.h"
#include "base/micros.h"
#include "base/status.h"
#include "lede/engine.h"
#include "tests/bench/program.h"
#include "tests/bench/workload.h"

ABSL_FLAG(std::string, data, "", "an empty directory for the store");
ABSL_FLAG(uint32_t, pool, 1000000, "live items");
ABSL_FLAG(double, seconds, 60, "how long to train");
ABSL_FLAG(uint64_t, seed, 1, "chooses the portal");
ABSL_FLAG(bool, for_you, false, "the module is of kind FOR_YOU");

namespace lede {
namespace {

constexpr int kFactors = 32;
constexpr uint32_t kTopics = 200;
constexpr uint32_t kSources = 2000;
constexpr uint32_t kUsers = 100'000;
constexpr int kSlots = 10;
constexpr double kUpsertsPerSecond = 200;
constexpr double kVisitsPerSecond = 5000;
constexpr int kProbes = 300;

// What is true is drawn afresh from the seed whenever it is needed.
enum Stream : uint8_t { kItem, kTopic, kSource, kWord, kUser, kVisits };
Random Draws(Stream stream, uint32_t number) {
  return {absl::GetFlag(FLAGS_seed), uint64_t{stream} << 32 | number};
}

struct Story {
  explicit Story(uint32_t number)
      : draws(Draws(kItem, number)), topic(draws.Below(kTopics)), source(draws.Below(kSources)) {
    for (uint32_t& word : words) word = static_cast<uint32_t>(std::pow(50'000, draws.Uniform()));
  }

  // Taste is two thirds in the topic, and a third in the story itself.
  double LogOddsFor(uint32_t user) {
    Random of_topic = Draws(kTopic, topic);
    Random factors = Draws(kUser, user);
    double log_odds =
        -5.5 + 0.3 * (of_topic.Normal() + Draws(kSource, source).Normal() + draws.Normal());
    for (const uint32_t word : words) log_odds += 0.1 * Draws(kWord, word).Normal();
    for (int i = 0; i < kFactors; ++i)
      log_odds += factors.Normal() * (0.12 * of_topic.Normal() + 0.085 * draws.Normal());
    return log_odds;
  }

  Random draws;
  uint32_t topic;
  uint32_t source;
  std::array<uint32_t, 8> words;
};

double ResidentBytes() {
  double size = 0;
  double pages = 0;
  std::ifstream("/proc/self/statm") >> size >> pages;
  return pages * getpagesize();
}

class Portal {
 public:
  explicit Portal(Engine& engine) : engine_(engine) {}

  // At first they are of all ages, and from then on they expire as fast as new ones come.
  absl::Status AddItems(uint32_t count) {
    const uint32_t pool = absl::GetFlag(FLAGS_pool);
    const auto life = static_cast<Micros>(pool / kUpsertsPerSecond * kSecond);
    v1::UpsertItemsRequest request;
    for (const uint32_t end = item_count_ + count; item_count_ < end; ++item_count_) {
      const Story story(item_count_);
      const Micros birth = item_count_ < pool ? start_ - life + life * item_count_ / pool
                                              : absl::ToUnixMicros(absl::Now());
      v1::Item& item = *request.add_items();
      item.set_id(absl::StrCat(item_count_));
      for (const uint32_t word : story.words)
        absl::StrAppend(item.mutable_title(), "word", word, " ");
      item.set_url(absl::StrCat("https://news.example.com/stories/", item_count_));
      item.add_topics(absl::StrCat("topic-", story.topic));
      item.set_source(absl::StrCat("source-", story.source));
      *item.mutable_publish_time() = ToTimestamp(birth);
      *item.mutable_expire_time() = ToTimestamp(birth + life);
    }
    LEDE_ASSIGN_OR_RETURN(const auto response, engine_.Call(&Engine::UpsertItems, request));
    return AllAccepted(response);
  }

  absl::Status AddUsers(uint32_t first, uint32_t count) {
    v1::UpsertUsersRequest request;
    for (uint32_t number = first; number < first + count; ++number) {
      v1::User& user = *request.add_users();
      user.set_id(absl::StrCat(number));
      Random factors = Draws(kUser, number);
      for (int i = 0; i < kFactors; ++i) user.add_factors(static_cast<float>(factors.Normal()));
    }
    return engine_.Call(&Engine::UpsertUsers, request).status();
  }

  absl::Status Train(double seconds) {
    constexpr int kVisitsPerStep = 250;
    const double start = Seconds();
    for (int step = 0; Seconds() - start < seconds; ++step) {
      absl::SleepFor(absl::Seconds(start + step * kVisitsPerStep / kVisitsPerSecond - Seconds()));
      v1::FeedbackRequest feedback;
      for (int visit = 0; visit < kVisitsPerStep; ++visit) {
        const v1::RecommendRequest request = DrawVisit();
        LEDE_ASSIGN_OR_RETURN(const auto reply, engine_.Call(&Engine::Recommend, request));
        Browse(std::stoul(request.user_id()), reply, feedback);
      }
      const double sent = Seconds();
      LEDE_RETURN_IF_ERROR(engine_.Call(&Engine::Feedback, feedback).status());
      slowest_feedback_ = std::max(slowest_feedback_, Seconds() - sent);
      LEDE_RETURN_IF_ERROR(
          AddItems(static_cast<uint32_t>(kUpsertsPerSecond * kVisitsPerStep / kVisitsPerSecond)));
      visits_ += kVisitsPerStep;
      clicks_ += feedback.events_size();
    }
    return absl::OkStatus();
  }

  absl::Status PrintRecall(absl::string_view name) {
    double found = 0;
    for (int probe = 0; probe < kProbes; ++probe) {
      v1::RecommendRequest request = DrawVisit();
      request.set_dry_run(true);
      LEDE_ASSIGN_OR_RETURN(const auto indexed, engine_.Call(&Engine::Recommend, request));
      request.set_exact(true);
      LEDE_ASSIGN_OR_RETURN(const auto exact, engine_.Call(&Engine::Recommend, request));
      for (const auto& item : exact.items()) {
        found += std::ranges::any_of(
            indexed.items(), [&](const auto& other) { return other.item_id() == item.item_id(); });
      }
    }
    PrintFigure(name, found / (kProbes * kSlots));
    return absl::OkStatus();
  }

  absl::Status PrintTimes() {
    for (const bool exact : {false, true}) {
      std::vector<double> times(kProbes);
      for (double& time : times) {
        v1::RecommendRequest request = DrawVisit();
        request.set_exact(exact);
        const double start = Seconds();
        LEDE_RETURN_IF_ERROR(engine_.Call(&Engine::Recommend, request).status());
        time = Seconds() - start;
      }
      std::ranges::sort(times);
      PrintFigure(exact ? "exact_seconds" : "indexed_seconds", times[times.size() / 2]);
    }
    PrintFigure("visits", visits_);
    PrintFigure("click_rate", clicks_ / (visits_ * kSlots));
    PrintFigure("slowest_feedback", slowest_feedback_);
    return absl::OkStatus();
  }

 private:
  v1::RecommendRequest DrawVisit() {
    v1::RecommendRequest request;
    request.set_module("home");
    request.set_count(kSlots);
    request.set_user_id(absl::StrCat(random_.Below(kUsers)));
    return request;
  }

  void Browse(uint32_t user, const v1::RecommendResponse& reply, v1::FeedbackRequest& feedback) {
    for (const auto& item : reply.items()) {
      if (random_.Uniform() >= Sigmoid(Story(std::stoul(item.item_id())).LogOddsFor(user)))
        continue;
      v1::Event& event = *feedback.add_events();
      event.set_type("click");
      event.set_decision_id(reply.decision_id());
      event.set_item_id(item.item_id());
    }
  }

  Engine& engine_;
  const Micros start_ = absl::ToUnixMicros(absl::Now());
  Random random_ = Draws(kVisits, 0);
  uint32_t item_count_ = 0;
  double visits_ = 0;
  double clicks_ = 0;
  double slowest_feedback_ = 0;
};

absl::Status Measure() {
  constexpr uint32_t kBatch = 10'000;
  v1::Config config;
  config.set_factor_count(kFactors);
  config.add_modules()->set_name("home");
  if (absl::GetFlag(FLAGS_for_you)) config.mutable_modules(0)->set_kind(v1::ModuleConfig::FOR_YOU);
  LEDE_ASSIGN_OR_RETURN(const auto store, OpenDiskStore(absl::GetFlag(FLAGS_data)));
  LEDE_ASSIGN_OR_RETURN(const auto engine, Engine::Open(config, *store));
  Portal portal(*engine);
  for (uint32_t first = 0; first < kUsers; first += kBatch)
    LEDE_RETURN_IF_ERROR(portal.AddUsers(first, kBatch));
  const double bytes_before = ResidentBytes();
  const double start = Seconds();
  const uint32_t pool = absl::GetFlag(FLAGS_pool);
  for (uint32_t first = 0; first < pool; first += kBatch)
    LEDE_RETURN_IF_ERROR(portal.AddItems(std::min(kBatch, pool - first)));
  PrintFigure("upserts_per_second", pool / (Seconds() - start));
  for (const auto& [share, name] : {std::pair(0.1, "early_recall"), std::pair(0.9, "recall")}) {
    LEDE_RETURN_IF_ERROR(portal.Train(share * absl::GetFlag(FLAGS_seconds)));
    LEDE_RETURN_IF_ERROR(portal.PrintRecall(name));
  }
  LEDE_RETURN_IF_ERROR(portal.PrintTimes());
  PrintFigure("bytes_per_item", (ResidentBytes() - bytes_before) / pool);
  return absl::OkStatus();
}

}  // namespace
}  // namespace lede

int main(int argc, char** argv) { return lede::RunProgram(argc, argv, lede::Measure); }
