// What is learned of some items or readers, and carries over to others.

#include "absl/strings/str_cat.h"
#include "tests/model/traffic.h"

namespace lede::testing {
namespace {

using absl::StrCat;

std::string Attribute(const std::string& name, const std::string& value) {
  return StrCat(" attributes { key: '", name, "' value: '", value, "' }");
}

double LogOdds(Portal& portal, const std::string& item, const std::string& reader = "") {
  return Logit(portal.Recommend(StrCat("dry_run: true candidate_ids: '", item, "' ", reader))
                   .items(0)
                   .ctr());
}

// The fields of good items, of poor ones, and of a new item of each kind.
using Content = std::array<std::string, 4>;
class NewItem : public ::testing::TestWithParam<Content> {};

TEST_P(NewItem, StartsFromItemsLikeIt) {
  Portal portal("modules { name: 'home' policy { name: 'uniform' } }");
  for (size_t item = 0; item < 60; ++item) portal.AddItems(1, item, GetParam()[item % 2]);
  Traffic traffic(portal, Traffic::Alike({Logit(0.15), Logit(0.05)}));
  traffic.batch = 200;
  traffic.Run(30'000);
  portal.Upsert("id: 'good' " + GetParam()[2]);
  portal.Upsert("id: 'poor' " + GetParam()[3]);
  EXPECT_NEAR(LogOdds(portal, "good"), Logit(0.15), 0.25);
  EXPECT_NEAR(LogOdds(portal, "poor"), Logit(0.05), 0.25);
}

INSTANTIATE_TEST_SUITE_P(
    Sharing, NewItem,
    ::testing::Values(
        Content{"topics: 'cats'", "topics: 'tax'", "topics: 'cats'", "topics: 'tax'"},
        Content{"source: 'wire'", "source: 'desk'", "source: 'wire'", "source: 'desk'"},
        Content{"title: 'Cats'", "title: 'Tax'", "title: 'CATS!'", "title: 'tax'"},
        Content{"text: 'On cats'", "text: 'On tax'", "text: 'cats on'", "text: 'tax on'"}));

TEST(Sharing, ANewTopicStartsFromItsSection) {
  Portal portal("modules { name: 'home' policy { name: 'uniform' } }");
  for (size_t item = 0; item < 60; ++item) {
    portal.AddItems(1, item,
                    StrCat("topics: '", item % 2 ? "money" : "sport", " > ", item % 12, "'"));
  }
  Traffic traffic(portal, Traffic::Alike({Logit(0.15), Logit(0.05)}));
  traffic.batch = 200;
  traffic.Run(30'000);
  portal.Upsert("id: 'good' topics: 'sport/curling'");
  portal.Upsert("id: 'poor' topics: 'money/curling'");
  EXPECT_GT(LogOdds(portal, "good") - LogOdds(portal, "poor"), 0.8);
}

TEST(Sharing, ADevicesEffectCarriesOverUnlessTheModelIsDisjoint) {
  const auto effect_on_new_item = [](const std::string& model) {
    Portal portal("modules { name: 'home' policy { name: 'uniform' } model { " + model + " } }");
    portal.AddItems(20);
    Traffic traffic(portal, [](Random& random, auto& request, std::vector<double>& truth) {
      const bool is_phone = random.Below(2) == 0;
      (*request.mutable_attributes())["device"] = is_phone ? "phone" : "desk";
      truth = {is_phone ? -2.0 : -3.0};
    });
    traffic.batch = 200;
    traffic.Run(30'000);
    portal.Upsert("id: 'new'");
    return LogOdds(portal, "new", Attribute("device", "phone")) -
           LogOdds(portal, "new", Attribute("device", "desk"));
  };
  EXPECT_NEAR(effect_on_new_item(""), 1, 0.2);
  EXPECT_NEAR(effect_on_new_item("disjoint: true"), 0, 0.01);
}

TEST(Sharing, SegmentsGoFromCoarseToFine) {
  Portal portal("modules { name: 'home' model { kind: MOST_POPULAR segments: ['land', 'city'] } }");
  portal.AddItems(3);
  // Each land likes an item of its own, but for one city.
  Traffic traffic(portal, [](Random& random, auto& request, std::vector<double>& truth) {
    const uint32_t land = random.Below(2);
    const uint32_t city = random.Below(5);
    (*request.mutable_attributes())["land"] = StrCat(land);
    (*request.mutable_attributes())["city"] = StrCat(city);
    truth.assign(3, Logit(0.04));
    truth[land == 0 && city == 0 ? 2 : land] = Logit(0.2);
  });
  traffic.batch = 50;
  traffic.Run(20'000);
  const auto top = [&](const std::string& land, const std::string& city) {
    return portal.Shown("dry_run: true" + Attribute("land", land) + Attribute("city", city))[0];
  };
  EXPECT_EQ(top("0", "0"), "item2");
  EXPECT_EQ(top("1", "0"), "item1");
  EXPECT_EQ(top("0", "unseen"), "item0");
  EXPECT_EQ(top("1", "unseen"), "item1");
}

TEST(Sharing, WideSparseFeaturesAreProjected) {
  Portal portal;
  portal.AddItems(4);
  // Each of four audiences visits 20 of its own 500 sites, so that no site is common.
  Traffic traffic(portal, [](Random& random, auto& request, std::vector<double>& truth) {
    const uint32_t audience = random.Below(4);
    for (int i = 0; i < 20; ++i) {
      (*request.mutable_features())[StrCat("site", audience, "-", random.Below(500))] = 1;
    }
    truth.assign(4, Logit(0.04));
    truth[audience] = Logit(0.2);
  });
  traffic.batch = 50;
  traffic.Run(8000);
  EXPECT_GT(traffic.Run(2000).share_of_gap(), 0.85);
}

// Readers with a factor near 1 are from the north and like item0. The others like item1.
void TeachNorthAndSouth(Portal& portal) {
  portal.AddItems(2);
  Traffic traffic(portal, [](Random& random, auto& request, std::vector<double>& truth) {
    const bool is_north = random.Below(2) == 0;
    const double factor = (is_north ? 1 : -1) + random.Normal();
    (*request.mutable_attributes())["from"] = is_north ? "north" : "south";
    request.add_user_factors(static_cast<float>(factor));
    truth = {-2 + 0.7 * factor, -2 - 0.7 * factor};
  });
  traffic.batch = 50;
  traffic.Run(20'000);
}

TEST(Sharing, AReaderWithoutFactorsStartsFromThoseOfReadersLikeThem) {
  Portal portal("factor_count: 1 modules { name: 'home' policy { name: 'uniform' } }");
  TeachNorthAndSouth(portal);
  EXPECT_NEAR(LogOdds(portal, "item0", Attribute("from", "north")), -1.3, 0.2);
  EXPECT_NEAR(LogOdds(portal, "item0", Attribute("from", "south")), -2.7, 0.2);
}

TEST(Sharing, AReadersFactorsFollowTheirClicks) {
  Portal portal("factor_count: 1 modules { name: 'home' policy { name: 'uniform' } }");
  TeachNorthAndSouth(portal);
  const std::string user = "users { id: 'u' factors: 0.5 }";
  portal.Call(&Engine::UpsertUsers, user);
  portal.AddItems(1, 2);
  const double before = LogOdds(portal, "item0", "user_id: 'u'");
  const auto with_supplied_factors = [&] {
    return LogOdds(portal, "item0", "user_id: 'u' user_factors: 0.5");
  };
  EXPECT_NEAR(with_supplied_factors(), before, 0.01);
  for (int visit = 0; visit < 10; ++visit) {
    const auto reply = portal.Recommend("user_id: 'u' exclude_ids: 'item2'");
    portal.Report(EventOn(reply, reply.items(0).item_id() == "item1" ? 0 : 1));
  }
  EXPECT_LT(LogOdds(portal, "item0", "user_id: 'u'"), with_supplied_factors() - 0.5);
}

// Serves one-slot visits from many readers, who click by what `log_odds` says of their past.
struct Past {
  int shown = 0;
  bool clicked = false;
};
void ServeRegulars(Portal& portal, int readers,
                   const std::function<double(int, size_t, Past)>& log_odds) {
  Random random(4);
  std::map<std::pair<int, size_t>, Past> pasts;
  for (int round = 0; round < 100; ++round) {
    v1::BatchRecommendRequest requests;
    for (int reader = 0; reader < readers; ++reader) {
      *requests.add_requests() = portal.Complete(Text{StrCat("count: 1 user_id: '", reader, "'")});
    }
    const auto replies = Value(portal.engine().Call(&Engine::BatchRecommend, requests));
    std::vector<v1::Event> clicks;
    for (int reader = 0; reader < readers; ++reader) {
      const size_t item = NumberOf(replies.responses(reader).items(0).item_id());
      Past& past = pasts[{reader, item}];
      if (random.Uniform() < Sigmoid(log_odds(reader, item, past))) {
        clicks.push_back(EventOn(replies.responses(reader)));
        past.clicked = true;
      }
      ++past.shown;
    }
    portal.Send(clicks);
    portal.now += 10 * kSecond;
  }
}

TEST(Sharing, FatigueAndAlreadyReadAreLearned) {
  Portal portal("modules { name: 'home' policy { name: 'uniform' } }");
  portal.AddItems(40);
  ServeRegulars(portal, 400,
                [](int, size_t, Past past) { return -1 - 0.4 * past.shown - 2 * past.clicked; });
  const double fresh = LogOdds(portal, "item0", "session_id: 's'");
  EXPECT_NEAR(LogOdds(portal, "item0", "recent_item_ids: 'item0'") - fresh, -2, 0.35);
  for (int i = 0; i < 2; ++i) portal.Recommend("session_id: 's' candidate_ids: 'item0'");
  EXPECT_NEAR(LogOdds(portal, "item0", "session_id: 's'") - fresh, -0.8, 0.2);
  EXPECT_NEAR(LogOdds(portal, "item0", "session_id: 's' no_personalization: true"), fresh, 0.05);
}

TEST(Sharing, TasteEmergesWithoutFactors) {
  Portal portal;
  for (size_t item = 0; item < 200; ++item)
    portal.AddItems(1, item, StrCat("topics: 't", item % 4, "'"));
  ServeRegulars(portal, 100, [](int reader, size_t item, Past) {
    return item % 4 == reader % 4U ? -0.5 : -2.5;
  });
  for (size_t item = 200; item < 204; ++item)
    portal.AddItems(1, item, StrCat("topics: 't", item % 4, "'"));
  int suited = 0;
  for (size_t reader = 0; reader < 100; ++reader) {
    const auto shown =
        portal.Shown(StrCat("dry_run: true user_id: '", reader,
                            "' candidate_ids: ['item200', 'item201', 'item202', 'item203']"));
    suited += NumberOf(shown[0]) % 4 == reader % 4;
  }
  EXPECT_GT(suited, 75);
}

}  // namespace
}  // namespace lede::testing
