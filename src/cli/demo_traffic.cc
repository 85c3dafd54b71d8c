#include "cli/demo_traffic.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <stdexcept>
#include <utility>

#include "base/hash.h"
#include "base/logistic.h"
#include "base/status.h"
#include "eval/draws.h"
#include "formats/config_file.h"

namespace lede {
namespace {

constexpr char kConfig[] = R"pb(
  breakdowns: [ "device", "region", "segment" ]
  modules {
    name: "home"
    objective {
      weights { key: "dwell" value: 1 }
      min_click_share: 0.9
      quotas { topic: "local" min_share: 0.15 }
    }
    list { max_per_topic: 2 }
  }
  modules { name: "for_you" kind: FOR_YOU }
  modules {
    name: "related"
    kind: RELATED
    experiment {
      name: "order_of_related_links"
      planned_visits: 5000
      arms {
        name: "shuffled"
        config { policy { name: "uniform" } }
      }
      arms { name: "learned" }
      arms {
        name: "varied"
        config { list { diversity: 0.35 } }
      }
    }
  }
  modules {
    name: "baseline"
    policy { name: "uniform" }
  }
)pb";

constexpr std::array kRules = {
    R"pb(author: "Regional desk"
         rule {
           action: BOOST
           topic: "sport"
           factor: 1.5
           module: "home"
           segment { key: "region" value: "valley" }
           note: "The valley's club is in the final."
         })pb",
    R"pb(author: "Standards editor"
         rule {
           action: BURY
           source: "Contributor"
           module: "related"
           note: "Keep opinion out from under news stories."
         })pb"};

constexpr char kWorld[] = R"pb(
  stories {
    live: 60
    life_hours: 0.75
    topics: 6
    sources: 4
    base_ctr: 0.025
    quality_spread: 0.6
    breaking_share: 0.1
    breaking_lift: 1.2
    breaking_hours: 0.2
  }
  readers {
    known: 1500
    anonymous_share: 0.4
    taste: FOLLOWS
    taste_spread: 0.7
    traits: 6
    regions: 4
    region_spread: 0.3
    device_spread: 0.2
  }
  page { slots: 5 drop_off: 0.15 }
)pb";

constexpr std::array kRegions = {"harbour", "old town", "valley", "uplands"};
constexpr std::array kSources = {"Staff", "Wire", "Contributor", "Weekend desk"};
constexpr std::array kHeadlineOpenings = {"Revealed: ", "In pictures: "};
// Editors test the headlines of the strongest stories, and of a few others.
constexpr double kTestedClickRate = 0.065;
constexpr int kStoriesPerHeadlineTest = 40;
constexpr double kShareChance = 0.06;
constexpr double kSecondsToClick = 3;
constexpr Micros kRushCycle = 50 * kMinute;

template <typename Message>
Message Parse(const char* text) {
  Message message;
  // Fixed text, which the tests read.
  if (const absl::Status status = ParseTextFormat("demo", text, message); !status.ok()) {
    throw std::logic_error(std::string(status.message()));
  }
  return message;
}

// From 0 to 1, and always the same for one text.
double Trait(absl::string_view text) { return Random(StableHash(text)).Uniform(); }

// The chance that a visit comes by phone whatever it would have been, so that the audience shifts.
double PhoneRush(Micros age) {
  return 0.25 * (1 + std::sin(2 * std::numbers::pi * ToSeconds(age) / ToSeconds(kRushCycle)));
}

v1::RecommendRequest& AddRequest(const char* module, int count, const Visitor& visitor,
                                 v1::BatchRecommendRequest& batch) {
  v1::RecommendRequest& request = *batch.add_requests();
  request.set_module(module);
  request.set_count(count);
  if (visitor.known != nullptr) request.set_user_id(visitor.known->id);
  auto& attributes = *request.mutable_attributes();
  attributes["device"] = kDevices[visitor.device];
  attributes["region"] = kRegions[visitor.region];
  attributes["segment"] = visitor.known != nullptr ? "member" : "guest";
  return request;
}

}  // namespace

v1::Config DemoConfig() { return Parse<v1::Config>(kConfig); }

std::vector<v1::PutRuleRequest> DemoRules() {
  std::vector<v1::PutRuleRequest> rules(kRules.size());
  std::ranges::transform(kRules, rules.begin(), Parse<v1::PutRuleRequest>);
  return rules;
}

DemoTraffic::DemoTraffic(uint64_t seed, Micros start, std::string site_url, Player& player)
    : scenario_{.world = Parse<v1::World>(kWorld)},
      start_(start),
      site_url_(std::move(site_url)),
      player_(player),
      world_(scenario_, seed, start),
      audience_(scenario_.world, seed),
      now_(start) {
  for (const KnownReader& reader : audience_.known()) {
    v1::User user;
    user.set_id(reader.id);
    (*user.mutable_attributes())["region"] = kRegions[reader.region];
    mailbag_.Post(start, std::move(user));
  }
}

absl::Status DemoTraffic::Step(Micros now, int64_t visit_count, Tallies& tallies) {
  now_ = now;
  for (const Story* story : world_.AdvanceTo(now)) mailbag_.Post(now, Dress(*story));
  LEDE_RETURN_IF_ERROR(mailbag_.Deliver(now, player_));
  for (; visit_count > 0; --visit_count) LEDE_RETURN_IF_ERROR(Visit(tallies));
  return absl::OkStatus();
}

v1::Item DemoTraffic::Dress(const Story& story) const {
  v1::Item item = story.item;
  item.set_url(absl::StrCat(site_url_, "?story=", item.id()));
  item.set_source(kSources.at(item.source().back() - '1'));
  item.set_payload(item.topics(0));
  if (story.appeal < Logit(kTestedClickRate) && story.number % kStoriesPerHeadlineTest != 0) {
    return item;
  }
  item.add_variants()->set_id("original");
  for (const char* opening : kHeadlineOpenings) {
    v1::Variant& variant = *item.add_variants();
    variant.set_id(absl::StrCat("rewrite-", item.variants_size() - 1));
    variant.set_title(opening + item.title());
  }
  return item;
}

// The front page, and the page of each story that is clicked on it.
absl::Status DemoTraffic::Visit(Tallies& tallies) {
  Visitor visitor = audience_.NextVisitor();
  Random random(visitor.seed);
  if (Happens(PhoneRush(now_ - start_), random)) visitor.device = 0;

  v1::BatchRecommendRequest front;
  front.set_distinct(true);
  AddRequest("home", 5, visitor, front);
  if (visitor.known != nullptr) AddRequest("for_you", 4, visitor, front);
  v1::BatchRecommendResponse lists;
  LEDE_RETURN_IF_ERROR(player_.Recommend(front, lists));

  v1::BatchRecommendRequest others;
  AddRequest("baseline", 5, visitor, others).set_no_personalization(true);
  Tally untold;
  for (int i = 0; i < lists.responses_size(); ++i) {
    for (const std::string& id :
         Read(visitor, lists.responses(i), random, i == 0 ? tallies.featured : untold)) {
      AddRequest("related", 3, visitor, others).set_context_item_id(id);
    }
  }
  lists.Clear();
  LEDE_RETURN_IF_ERROR(player_.Recommend(others, lists));
  for (int i = 0; i < lists.responses_size(); ++i) {
    Read(visitor, lists.responses(i), random, i == 0 ? tallies.random : untold);
  }
  return absl::OkStatus();
}

// Has the visitor look down a list, posts what they do, and returns the stories that they open.
std::vector<std::string> DemoTraffic::Read(const Visitor& visitor,
                                           const v1::RecommendResponse& list, Random& random,
                                           Tally& tally) {
  std::vector<absl::string_view> page;
  for (const v1::RecommendedItem& item : list.items()) page.emplace_back(item.item_id());
  std::vector<std::string> opened;
  for (const size_t slot : world_.Browse(visitor, page, random)) {
    const v1::RecommendedItem& item = list.items(static_cast<int>(slot));
    // Any headline under test, an editor's too, puts off some share of those who would click.
    if (!item.variant_id().empty() && Happens(0.6 * Trait(item.title()), random)) continue;
    const auto post = [&](const char* type, double after_seconds, double value) {
      const Micros time = now_ + FromSeconds(after_seconds);
      v1::Event event;
      event.set_type(type);
      event.set_decision_id(list.decision_id());
      event.set_item_id(item.item_id());
      event.set_value(value);
      *event.mutable_time() = ToTimestamp(time);
      mailbag_.Post(time, std::move(event));
    };
    const double dwell = (15 + 120 * Trait(item.item_id())) * (0.5 + random.Uniform());
    post("click", kSecondsToClick, 0);
    post("dwell", kSecondsToClick + dwell, dwell);
    if (Happens(kShareChance, random)) post("share", kSecondsToClick + dwell, 0);
    opened.push_back(item.item_id());
  }
  tally += {.visits = 1,
            .slots = static_cast<double>(page.size()),
            .clicks = static_cast<double>(opened.size())};
  return opened;
}

}  // namespace lede
