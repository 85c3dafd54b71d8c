#pragma once

#include <string>

#include "absl/container/flat_hash_map.h"
#include "learn/state.h"

namespace lede {

// Writes into a read or a comment what its reader had done before. A replay cannot ask the reader,
// whom a checkpoint may have saved at a later point.
class Trails {
 public:
  explicit Trails(const State& state) : state_(state) {}

  // Takes a group's accepted events in order, before the state has them.
  void Lay(stored::Event& event, uint64_t group);

 private:
  struct Past {
    Activity activity;
    google::protobuf::RepeatedField<ItemKey> commented;
  };

  Past& PastOf(ReaderId reader);

  const State& state_;
  uint64_t group_ = 0;
  // Of the readers in that group, by whether they are users and their id.
  absl::flat_hash_map<std::pair<bool, std::string>, Past> pasts_;
  stored::Reader profile_;
};

}  // namespace lede
