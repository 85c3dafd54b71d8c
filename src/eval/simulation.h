#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "eval/world.h"
#include "lede/engine.h"

namespace lede {

// How a module did over some visits.
struct Tally {
  int64_t slots = 0;
  int64_t clicks = 0;
  // The clicks to expect from the best lists, less those to expect from the lists shown.
  double regret = 0;

  double Ctr() const {
    return slots ? static_cast<double>(clicks) / static_cast<double>(slots) : 0;
  }

  Tally& operator+=(const Tally& other) {
    slots += other.slots;
    clicks += other.clicks;
    regret += other.regret;
    return *this;
  }
};

// Plays a world to an engine, under either clock. Every visitor sees every module, so the modules
// are compared on the same traffic. The config's factor_count must be kTopicCount. Not thread-safe.
class Simulation {
 public:
  // The engine must outlive the simulation.
  Simulation(const WorldOptions& options, absl::Time start, std::vector<std::string> modules,
             int slot_count, Engine& engine);

  // Publishes what is new at `now`, serves the visits, and reports their clicks. Returns a tally
  // for each module, in order.
  absl::StatusOr<std::vector<Tally>> Step(absl::Time now, int visit_count);

 private:
  absl::Status Publish(absl::Time now);
  Tally Browse(const SimulatedReader& reader, const v1::RecommendResponse& list,
               v1::FeedbackRequest& clicks);

  World world_;
  std::vector<std::string> modules_;
  int slot_count_;
  Engine& engine_;
  Random click_random_;
  bool readers_stored_ = false;
};

}  // namespace lede
