#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/top.h"

namespace lede {

// Candidates from best to worst, sorted only as far as they are read.
class Order {
 public:
  // By score. `room` is used until the order is gone.
  Order(std::span<const float> scores, std::vector<uint32_t>& room)
      : size_(scores.size()), scores_(scores), sorted_(room) {
    room.clear();
  }
  // As in `cycle`, going round from that place. `places` is its inverse.
  Order(std::vector<uint32_t>& cycle, std::span<const uint32_t> places, size_t start)
      : size_(cycle.size()), sorted_(cycle), places_(places), start_(start) {}

  size_t size() const { return size_; }
  // Empty for a cycle.
  std::span<const float> scores() const { return scores_; }

  // Makes reading that many faster.
  void Expect(size_t count) {
    if (sorted_.size() < std::min(count, size_)) SelectTop(scores_, count, sorted_);
  }
  uint32_t operator[](size_t place) {
    if (place >= sorted_.size()) Expect(4 * place + 4);
    return sorted_[place + start_ - (place + start_ < size_ ? 0 : size_)];
  }
  bool IsBefore(uint32_t a, uint32_t b) const {
    if (scores_.empty()) return PlaceOf(a) < PlaceOf(b);
    return scores_[a] > scores_[b] || (scores_[a] == scores_[b] && a < b);
  }

 private:
  size_t PlaceOf(uint32_t candidate) const {
    return places_[candidate] - start_ + (places_[candidate] < start_ ? size_ : 0);
  }

  size_t size_;
  std::span<const float> scores_;
  std::vector<uint32_t>& sorted_;
  std::span<const uint32_t> places_;
  size_t start_ = 0;
};

}  // namespace lede
