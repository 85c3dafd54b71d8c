#include "insight/trends.h"

#include <cmath>

#include "insight/sheets.h"

namespace lede::insight {
namespace {

using Trends = v1::GetTrendsResponse;
using Ranked = std::vector<std::pair<double, uint64_t>>;

constexpr size_t kListed = 20;
// Under heavy traffic, changes too small to matter are far beyond chance.
constexpr double kLeastRise = 1.2;
constexpr double kLeastShift = 0.01;

// A window, cut into the time before the period and the period.
struct Contrast {
  Contrast(const Chronicle& chronicle, Micros period, Micros now)
      : window(chronicle.Last(4 * period, 2 * period, now)),
        cut(window.steps - 1 - static_cast<int>((period + window.step - 1) / window.step)) {
    std::erase_if(window.pages,
                  [](const Window::Page& page) { return page.book->sheets().empty(); });
    // With no past to speak of, the later half of what there is stands for the period.
    if (!window.pages.empty() && window.pages.front().step >= cut)
      cut = (window.pages.front().step + window.pages.back().step + 1) / 2;
  }

  int SideOf(const Window::Page& page) const { return page.step >= cut; }

  Window window;
  int cut;
};

// Before the period, and in it.
template <typename Value>
using Sides = std::array<Value, 2>;

// The signed root of the deviance of a part's share of the whole, between the two sides. The
// earlier share is uncertain too, so all four cells are set against what they would be with no
// change.
double ScoreOf(Sides<double> part, Sides<double> whole) {
  if (whole[0] == 0 || whole[1] == 0) return 0;
  const double share = (part[0] + part[1]) / (whole[0] + whole[1]);
  const auto deviance = [](double seen, double expected) {
    return seen > 0 && expected > 0 ? 2 * seen * std::log(seen / expected) : 0;
  };
  double sum = 0;
  for (const int side : {0, 1}) {
    sum += deviance(part[side], whole[side] * share) +
           deviance(whole[side] - part[side], whole[side] * (1 - share));
  }
  return std::copysign(std::sqrt(std::max(sum, 0.0)), part[1] / whole[1] - share);
}

// What the highest of that many standard normal scores passes about one time in a hundred.
double AlarmLevel(size_t tested) {
  return std::sqrt(2 * std::log(10.0 * static_cast<double>(std::max<size_t>(tested, 10))));
}

// The rows of one sheet of reads.
class Rises {
 public:
  Rises(const Contrast& contrast, uint64_t sheet) : contrast_(contrast), sheet_(sheet) {
    Sides<Tally> totals;
    for (const Window::Page& page : contrast.window.pages) {
      const int side = contrast.SideOf(page);
      totals[side] += page.book->At(kStoriesSheet).total;
      for (const auto& [row, tally] : page.book->At(sheet).rows) rows_[row][side] += tally;
      Pace();
    }
    whole_ = {ReadsOf(totals[0]), ReadsOf(totals[1])};
  }

  Ranked Highest(absl::FunctionRef<bool(uint64_t)> can_list) const {
    Ranked ranked;
    const double level = AlarmLevel(rows_.size());
    for (const auto& [row, sides] : rows_) {
      const Sides<double> reads{ReadsOf(sides[0]), ReadsOf(sides[1])};
      if (reads[1] * whole_[0] <= kLeastRise * reads[0] * whole_[1]) continue;
      const double score = ScoreOf(reads, whole_);
      if (score >= level && can_list(row)) ranked.emplace_back(score, row);
    }
    KeepHighest(ranked, kListed);
    return ranked;
  }

  void Describe(uint64_t row, double score, Trends::Rise& rise) const {
    const Sides<Tally>& sides = rows_.at(row);
    rise.set_reads(ReadsOf(sides[1]));
    rise.set_expected_reads(ReadsOf(sides[0]) / whole_[0] * whole_[1]);
    rise.set_score(score);
    const Window& window = contrast_.window;
    std::vector<Tally> steps(window.steps);
    for (const Window::Page& page : window.pages) steps[page.step] += page.book->At(sheet_).At(row);
    for (int i = window.pages.front().step; i < window.steps; ++i)
      rise.add_series(ReadsOf(steps[i]));
  }

 private:
  const Contrast& contrast_;
  uint64_t sheet_;
  KeyMap<Sides<Tally>> rows_;
  Sides<double> whole_;
};

struct Share {
  const Sheet* sheet;
  // Visits, by step.
  std::vector<double> steps;
};

// How many times more a share varies than if each visit were drawn alone: a reader makes several,
// and so does a page. From one step to the next, so that the shift itself hardly counts.
double Dispersion(const std::vector<double>& part, const std::vector<Tally>& whole, double share,
                  int cut) {
  double sum = 0;
  int pairs = 0;
  for (size_t i = 1; i < part.size(); ++i) {
    const double a = whole[i - 1].count;
    const double b = whole[i].count;
    if (a == 0 || b == 0 || static_cast<int>(i) == cut) continue;
    sum += std::pow(part[i] / b - part[i - 1] / a, 2) / (share * (1 - share) * (1 / a + 1 / b));
    ++pairs;
  }
  // With few steps to go by, it errs on the high side.
  return pairs == 0 ? 1 : sum / pairs * (1 + 6.0 / pairs);
}

}  // namespace

void ListRises(const Chronicle& reads, Micros period, const Forecaster& forecaster,
               const Audience& audience, const ItemTable& items, Micros now, Trends& response) {
  const Contrast contrast(reads, period, now);
  const Rises stories(contrast, kStoriesSheet);
  for (const auto& [score, key] :
       stories.Highest([&](ItemKey item) { return IsPublic(items.Find(item), now); })) {
    const Item& item = *items.Find(key);
    Trends::Story& story = *response.add_stories();
    story.set_item_id(item.fields().id());
    story.set_title(item.fields().title());
    story.set_url(item.fields().url());
    *story.mutable_publish_time() = ToTimestamp(item.birth_time());
    stories.Describe(key, score, *story.mutable_rise());
    story.set_reads_so_far(std::max(forecaster.ReadsSoFar(key), story.rise().reads()));
    if (const std::optional<Forecast> forecast = forecaster.Predict(item, now)) {
      story.mutable_forecast()->set_reads(forecast->reads);
      story.mutable_forecast()->set_low(forecast->low);
      story.mutable_forecast()->set_high(forecast->high);
    }
    Pace();
  }
  const Rises topics(contrast, kTopicsSheet);
  for (const auto& [score, tag] :
       topics.Highest([&](Tag t) { return !audience.NameOf(t).empty(); })) {
    Trends::Topic& topic = *response.add_topics();
    topic.set_topic(std::string(audience.NameOf(tag)));
    topics.Describe(tag, score, *topic.mutable_rise());
  }
}

void ListShifts(const Chronicle& traffic, Micros period, const Breakdowns& breakdowns, Micros now,
                Trends& response) {
  const Contrast contrast(traffic, period, now);
  const Window& window = contrast.window;
  KeyMap<Share> shares;
  std::vector<std::vector<Tally>> wholes(breakdowns.size(), std::vector<Tally>(window.steps));
  for (const Window::Page& page : window.pages) {
    for (size_t i = 0; i < breakdowns.size(); ++i)
      wholes[i][page.step] += page.book->At(kAttributesSheet).At(StableHash(breakdowns[i]));
    for (const auto& [key, sheet] : page.book->sheets()) {
      if (sheet.visits.count == 0) continue;
      Share& share = shares[Slice{sheet.attribute, sheet.value}.KeyIn(0)];
      if (share.steps.empty()) share = {&sheet, std::vector<double>(window.steps)};
      share.steps[page.step] += sheet.visits.count;
    }
    Pace();
  }
  Ranked ranked;
  KeyMap<Trends::Shift> shifts;
  for (const auto& [key, share] : shares) {
    const auto breakdown = std::ranges::find(breakdowns, share.sheet->attribute);
    if (breakdown == breakdowns.end()) continue;
    const std::vector<Tally>& steps = wholes[breakdown - breakdowns.begin()];
    Sides<double> part{};
    Sides<double> whole{};
    double variance = 0;
    for (int i = 0; i < window.steps; ++i) {
      part[i >= contrast.cut] += share.steps[i];
      whole[i >= contrast.cut] += steps[i].count;
      variance += steps[i].variance;
    }
    if (whole[0] == 0 || whole[1] == 0) continue;
    if (std::abs(part[1] / whole[1] - part[0] / whole[0]) < kLeastShift) continue;
    const double all = whole[0] + whole[1];
    const double dispersion =
        std::max(1 + variance / all,
                 Dispersion(share.steps, steps, (part[0] + part[1]) / all, contrast.cut));
    const double score = ScoreOf(part, whole) / std::sqrt(dispersion);
    if (std::abs(score) < AlarmLevel(2 * shares.size())) continue;
    ranked.emplace_back(std::abs(score), key);
    Trends::Shift& shift = shifts[key];
    shift.mutable_slice()->set_attribute(share.sheet->attribute);
    shift.mutable_slice()->set_value(share.sheet->value);
    shift.set_share(part[1] / whole[1]);
    shift.set_earlier_share(part[0] / whole[0]);
    shift.set_score(score);
  }
  KeepHighest(ranked, kListed);
  for (const auto& [size, key] : ranked) *response.add_shifts() = std::move(shifts.at(key));
}

}  // namespace lede::insight
