#pragma once

#include <array>
#include <optional>
#include <vector>

#include "catalog/item_table.h"
#include "insight/rows.h"
#include "lede/stored/insight.pb.h"

namespace lede::insight {

// With a 90% interval.
struct Forecast {
  double reads;
  double low;
  double high;
};

// Forecasts a story's final reads as a multiple of its reads so far (Szabo and Huberman, 2010).
// The multiples are those of the earlier stories that were most like it at its age.
class Forecaster {
 public:
  static constexpr Micros kHorizon = kDay;
  static constexpr size_t kMaxStories = 8192;
  static constexpr size_t kMaxPrecedents = 1024;

  void AddRead(const Item& item, bool is_click, Micros time, Micros now);
  // Makes precedents of the stories that have run their course.
  void Tick(Micros now, const ItemTable& items);

  double ReadsSoFar(ItemKey item) const;
  // None for a story past the horizon, or with too few precedents.
  std::optional<Forecast> Predict(const Item& item, Micros now) const;

  void Save(RowVisitor visit);
  absl::Status Restore(RowKey key, absl::string_view value);

 private:
  // Spans of age. Each ends √2 times later than the last, and the last at the horizon.
  static constexpr int kSpans = 28;

  // A story's reads against its age.
  struct Curve {
    Curve() = default;
    Curve(const stored::StoryCourse& course, Micros age);
    // Takes SpanOf(age).
    double ReadsAt(Micros age, int span) const;

    Micros birth = 0;
    Micros planned_life = 0;
    // How far it is known.
    Micros life = 0;
    // By the end of each span.
    std::array<float, kSpans> reads{};
  };

  static Micros EndOf(int span);
  // kSpans from the horizon on.
  static int SpanOf(Micros age);

  void Finish(stored::StoryCourse& course, Micros life);
  void Keep(size_t place, const stored::StoryCourse& course);

  stored::ForecastProgress progress_;
  bool is_progress_unsaved_ = false;
  KeyMap<stored::StoryCourse> stories_;
  Changes story_changes_;
  // A ring, and the same made quick to search.
  std::vector<stored::StoryCourse> precedents_;
  std::vector<Curve> curves_;
  Changes precedent_changes_;
};

}  // namespace lede::insight
