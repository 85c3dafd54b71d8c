#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "eval/headlines.h"
#include "lede/random.h"
#include "lede/v1/catalog.pb.h"

namespace lede {

struct WorldOptions {
  uint64_t seed = 1;
  // Stories arrive at a steady pace, so that this many are live at any time.
  int live_stories = 60;
  absl::Duration story_life = absl::Hours(6);
  // Readers whose taste the portal knows, and the share of visits by anyone else.
  uint32_t known_readers = 2000;
  double anonymous_share = 0.5;
  // The click rate of a middling story in the first slot, for an indifferent reader.
  double base_ctr = 0.03;
  // Standard deviations, in log-odds, of a story's quality and of a reader's liking for a topic.
  double quality_spread = 0.6;
  double taste_spread = 0.8;
  // Each slot is looked at this many times as often as the one above.
  double slot_decay = 0.85;
};

struct SimulatedReader {
  std::string user_id;  // Empty if anonymous.
  std::array<float, kTopicCount> taste;
};

// A simulated portal that knows every true click chance. It depends only on its options and on the
// calls made to it, never on what is recommended. Not thread-safe.
class World {
 public:
  World(const WorldOptions& options, absl::Time start);

  // Moves time forward, and returns the live stories that have not been returned before.
  v1::UpsertItemsRequest AdvanceTo(absl::Time now);

  // The known readers, with their tastes as kTopicCount factors.
  v1::UpsertUsersRequest KnownReaders() const;

  SimulatedReader DrawVisitor();

  // Slots count from 0. Nobody clicks a story that is not live.
  double ClickChance(const SimulatedReader& reader, absl::string_view item_id, int slot) const;

  // The clicks to expect from the best list for this reader, which regret is measured against.
  double BestExpectedClicks(const SimulatedReader& reader, int slot_count) const;

 private:
  struct Story {
    size_t topic;
    double quality;
    absl::Time expire_time;
  };

  SimulatedReader DrawReader(std::string user_id);

  WorldOptions options_;
  absl::Time start_;
  Random story_random_;
  Random reader_random_;
  std::vector<SimulatedReader> known_readers_;
  absl::btree_map<std::string, Story> live_;
  int64_t story_count_ = 0;
  std::array<size_t, kTopicCount> story_count_by_topic_{};
};

}  // namespace lede
