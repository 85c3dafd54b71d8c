#pragma once

#include <span>
#include <vector>

#include "base/micros.h"
#include "lede/stored/checkpoint.pb.h"

namespace lede {

// The showings of one stretch of time, and the clicks on them so far.
struct Period {
  Micros start = 0;
  Micros end = 0;
  double clicks = 0;
  double exposure = 0;
  // The part of the exposure whose clicks are not awaited.
  double settled = 0;
};

// Sums by the time of showing: by the second at first, and ever coarser with age, so that a year
// takes under a hundred periods.
class Timeline {
 public:
  Timeline() = default;
  explicit Timeline(const stored::Timeline& stored);
  void Save(stored::Timeline& stored) const;

  // The reference lasts until the next call.
  Period& At(Micros time) {
    if (periods_.empty() || time < periods_.back().start ||
        time > periods_.back().start + kSecond) {
      return FindOrAdd(time);
    }
    periods_.back().end = std::max(periods_.back().end, time);
    return periods_.back();
  }

  // Merges periods that are short for their age, but never across one of `breaks`.
  void Coarsen(Micros now, std::span<const Micros> breaks);

  // Oldest first.
  std::span<Period> periods() { return periods_; }
  std::span<const Period> periods() const { return periods_; }

  void Scale(double on_clicks, double on_exposure);

 private:
  Period& FindOrAdd(Micros time);

  std::vector<Period> periods_;
};

}  // namespace lede
