#include "model/timeline.h"

#include <algorithm>

namespace lede {

Timeline::Timeline(const stored::Timeline& stored) {
  for (int i = 0; i < stored.times_size() / 2; ++i) {
    periods_.push_back({stored.times(2 * i), stored.times(2 * i + 1), stored.sums(3 * i),
                        stored.sums(3 * i + 1), stored.sums(3 * i + 2)});
  }
}

void Timeline::Save(stored::Timeline& stored) const {
  for (const Period& period : periods_) {
    for (const Micros time : {period.start, period.end}) stored.add_times(time);
    for (const double sum : {period.clicks, period.exposure, period.settled}) stored.add_sums(sum);
  }
}

Period& Timeline::FindOrAdd(Micros time) {
  const auto after = std::ranges::upper_bound(periods_, time, {}, &Period::start);
  if (after != periods_.begin() && time <= std::prev(after)->end) return *std::prev(after);
  return *periods_.insert(after, {time, time});
}

void Timeline::Coarsen(Micros now, std::span<const Micros> breaks) {
  if (periods_.empty()) return;
  auto kept = periods_.begin();
  for (const Period& next : periods().subspan(1)) {
    const auto parts_them = [&](Micros time) { return kept->start < time && time <= next.end; };
    // After the clock is turned back, periods lie in the future, and age by their distance too.
    if (3 * (next.end - kept->start) > 2 * std::abs(now - next.end) ||
        std::ranges::any_of(breaks, parts_them)) {
      *++kept = next;
      continue;
    }
    kept->end = next.end;
    kept->clicks += next.clicks;
    kept->exposure += next.exposure;
    kept->settled += next.settled;
  }
  periods_.erase(kept + 1, periods_.end());
}

void Timeline::Scale(double on_clicks, double on_exposure) {
  for (Period& period : periods_) {
    period.clicks *= on_clicks;
    period.exposure *= on_exposure;
    period.settled *= on_exposure;
  }
}

}  // namespace lede
