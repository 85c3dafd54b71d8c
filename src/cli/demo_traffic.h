#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "eval/audience.h"
#include "eval/mailbag.h"
#include "eval/player.h"
#include "eval/tally.h"
#include "eval/world.h"

namespace lede {

// The modules that DemoTraffic calls.
v1::Config DemoConfig();
// What the sample site's editors have asked for.
std::vector<v1::PutRuleRequest> DemoRules();

// The sample site's newsroom and readers. Not thread-safe.
class DemoTraffic {
 public:
  // Of the featured module, and of random lists shown to the same visitors.
  struct Tallies {
    Tally featured;
    Tally random;
  };

  // The player must outlive it. Stories link to the site at `site_url`.
  DemoTraffic(uint64_t seed, Micros start, std::string site_url, Player& player);

  // Delivers the stories and events that are due, and then serves visits, all of them at `now`.
  absl::Status Step(Micros now, int64_t visit_count, Tallies& tallies);

 private:
  v1::Item Dress(const Story& story) const;
  absl::Status Visit(Tallies& tallies);
  std::vector<std::string> Read(const Visitor& visitor, const v1::RecommendResponse& list,
                                Random& random, Tally& tally);

  const Scenario scenario_;
  const Micros start_;
  const std::string site_url_;
  Player& player_;
  World world_;
  Audience audience_;
  Mailbag mailbag_;
  Micros now_;
};

}  // namespace lede
