#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "train/factors.h"

namespace lede {

// When each item was about, and who responded to it first.
class ItemLives {
 public:
  // Further commenters add little and cost time.
  static constexpr size_t kMostCommenters = 32;

  ItemLives(const FactorTask& task, std::span<const uint32_t> trained);

  // Uniformly, from all trained items.
  uint32_t Draw(Random& random) const { return by_birth_[random.Below(by_birth_.size())]; }
  // One that had appeared by the time of a row, and most likely had not yet gone.
  uint32_t DrawLive(Micros time, Random& random) const;

  // Each reader's first response, oldest first. Empty unless the task has commenters.
  std::span<const Row> CommentsOn(uint32_t item) const { return lives_[item].comments; }

 private:
  struct Life {
    Micros first = kForever;
    Micros last = -kForever;
    std::vector<Row> comments;
  };

  std::vector<Life> lives_;
  std::vector<uint32_t> by_birth_;
  std::vector<Micros> births_;
};

}  // namespace lede
