#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "eval/audience.h"
#include "eval/calibration.h"
#include "eval/mailbag.h"
#include "eval/player.h"
#include "eval/tally.h"
#include "eval/world.h"

namespace lede {

// The portal between a world and a player: its CMS, front-end, cache and click logger. Under one
// seed, every player meets the same stories and visitors. Not thread-safe.
class Simulation {
 public:
  // The scenario and the player must outlive the simulation.
  Simulation(const Scenario& scenario, uint64_t seed, Micros start, std::string module,
             Player& player);

  // Delivers the writes and events that are due, and then serves visits, all of them at `now`.
  absl::StatusOr<Tally> Step(Micros now, int64_t visit_count);

  // Of first slots since the first day ended, as the click logger saw them.
  const CalibrationTally& calibration() const { return calibration_; }

 private:
  struct CachedPage {
    Micros expire_time = -kForever;
    v1::RecommendResponse list;
  };
  struct Visit {
    Visitor visitor;
    CachedPage* cached = nullptr;
    int request = -1;  // Its place in the batch, unless the cache answered.
  };

  void Announce(const Story& story);
  void PostWebhook(Micros time, const Mailbag::Letter& letter);
  absl::Status ServeBatch(int64_t visit_count, Tally& tally);
  Visit Arrive();
  Tally Show(const Visitor& visitor, const v1::RecommendResponse& list);
  void Report(const v1::RecommendResponse& list, const std::vector<size_t>& clicks, Random& random);

  const v1::World& spec_;
  const Micros start_;
  const std::string module_;
  Player& player_;
  World world_;
  Audience audience_;
  Mailbag mailbag_;
  Random webhook_random_;
  CalibrationTally calibration_;

  Micros now_;
  int64_t page_view_count_ = 0;
  std::map<std::pair<uint32_t, uint32_t>, CachedPage> cache_;  // By region and device.
  // Kept between steps for their memory.
  v1::BatchRecommendRequest requests_;
  v1::BatchRecommendResponse responses_;
  std::vector<absl::string_view> page_;
};

}  // namespace lede
