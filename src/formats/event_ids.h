#pragma once

#include <cstdint>

#include "absl/container/flat_hash_map.h"
#include "lede/v1/recommender.pb.h"

namespace lede {

// Gives an event_id to those of a file's events that their content and time do not identify, so
// that each counts once however often the file is imported:
// - Alike events with a time but no reader or page view are different visitors. All but the first
//   are numbered, so overlapping exports still agree.
// - An event with no time is identified by all such events up to it, so a file may grow.
class EventIds {
 public:
  // Call for every event, in the file's order.
  void Assign(v1::Event& event);

 private:
  absl::flat_hash_map<uint64_t, uint32_t> anonymous_counts_;
  uint64_t untimed_hash_ = 0;
};

}  // namespace lede
