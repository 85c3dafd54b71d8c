#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/container/node_hash_map.h"
#include "absl/strings/string_view.h"
#include "eval/audience.h"
#include "eval/newsroom.h"
#include "eval/scenario.h"

namespace lede {

// The clicks to expect from one visit, had it been given each of three lists.
struct Expectations {
  double shown = 0;
  double best = 0;
  double random = 0;  // One list drawn uniformly.
};

// A simulated portal's stories, and how readers respond to them. Which stories exist depends only
// on the scenario and the seed, never on what is shown. Not thread-safe.
class World {
 public:
  // The ids of the stories on a page, from the top. Nobody clicks a story that is not live.
  using Page = std::span<const absl::string_view>;

  // The scenario must outlive the world.
  World(const Scenario& scenario, uint64_t seed, Micros start);

  // Moves time forward, and returns the live stories that have not been returned before. They are
  // valid until the next call.
  std::vector<const Story*> AdvanceTo(Micros now);

  // The chance of a click, if the visitor looks at the story.
  double ClickChance(const Visitor& visitor, absl::string_view id) const;

  Expectations Expect(const Visitor& visitor, Page page, Random& random);

  // Has a human look down the page, and remember it. Returns the slots clicked, counted from 0.
  std::vector<size_t> Browse(const Visitor& visitor, Page page, Random& random) const;

 private:
  struct LiveStory {
    Story story;
    double level = 0;  // The log-odds of a click now, apart from who is looking.
  };

  double LevelAt(const Story& story, Micros now) const;
  double LogOdds(const Visitor& visitor, const LiveStory& live) const;
  double ExpectedClicks(const std::vector<double>& chances) const;
  double BestClicks(const Visitor& visitor);
  double RandomClicks(const Visitor& visitor, Random& random);

  const v1::World& world_;
  Newsroom newsroom_;
  Story upcoming_;
  absl::node_hash_map<std::string, LiveStory> by_id_;
  std::vector<LiveStory*> live_;  // In order of publication.
  // By region and device, since anonymous readers differ in nothing else. Cleared as time moves.
  std::vector<std::optional<double>> best_for_anonymous_;
  std::vector<double> chances_;  // Scratch.
  std::vector<uint32_t> picks_;  // Scratch.
};

// 1 at `peak_hour` of each day (UTC), and -1 twelve hours later.
double DailyWave(Micros time, double peak_hour);

}  // namespace lede
