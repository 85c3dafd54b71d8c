#pragma once

#include <array>
#include <span>
#include <vector>

#include "model/timeline.h"

namespace lede {

// Knows what share of the clicks on past showings has reached one module. It learns how long
// readers take to click, and notices when clicks stop coming or some never came.
class ClickStream {
 public:
  explicit ClickStream(const stored::ClickStream& stored);
  void Save(stored::ClickStream& stored) const;

  void AddImpression(Micros shown, double weight) { timeline_.At(shown).exposure += weight; }
  // `is_timed` is false if `time` is only when the click arrived.
  void AddClick(Micros shown, Micros time, bool is_timed, double weight);
  // Takes in what has been added. The getters answer as of the last call.
  void Update(Micros now, Micros half_life);

  // A period's exposure, less the part whose clicks cannot have arrived.
  double Matured(const Period& period) const;
  // The times at which that share changes abruptly.
  std::span<const Micros> breaks() const { return breaks_; }
  // The latest time that a click is known to have happened at.
  Micros watermark() const { return state_.watermark(); }

  // Whether so many clicks are overdue, for so long, that the stream must have stopped.
  bool is_stalled() const;
  Micros median_delay() const;

  // Over the last day.
  double impressions_per_second() const;

 private:
  // Half a doubling each, from a quarter of a second to over a month.
  static constexpr size_t kBins = 50;
  using Gap = stored::ClickStream::Gap;

  double ShareWithin(Micros delay) const;
  // The share of a period's clicks that happen by that time, or between those times.
  double ShareBy(const Period& period, Micros time) const;
  double ShareBetween(const Period& period, Micros start, Micros end) const;
  double ClicksDueBetween(Micros start, Micros end) const;
  void MoveWatermark();
  void FitDelays();
  void FitRate();
  double MissingShare(const Gap& gap) const;
  void ListBreaks();

  stored::ClickStream state_;
  Timeline timeline_;
  std::vector<Micros> breaks_;
  // Nearly every click comes within this.
  Micros longest_delay_ = 0;
};

}  // namespace lede
