#include "insight/forecaster.h"

#include <cmath>
#include <numeric>

#include "base/status.h"

namespace lede::insight {
namespace {

enum Table : uint8_t { kProgress, kStories, kPrecedents };

constexpr Micros kSweepPeriod = 10 * kSecond;
// A story with fewer would never be seen to rise.
constexpr float kLeastReadsOfPrecedent = 5;
// One more value falls between the least and the greatest of 19 nine times in ten.
constexpr size_t kLeastNeighbours = 19;
constexpr size_t kMostNeighbours = 59;

Micros PlannedLife(const Item& item, Micros birth) {
  if (!item.fields().has_expire_time()) return Forecaster::kHorizon;
  return std::clamp<Micros>(ToMicros(item.fields().expire_time()) - birth, 1, Forecaster::kHorizon);
}

double Square(double x) { return x * x; }

}  // namespace

Micros Forecaster::EndOf(int span) {
  static constexpr auto ends = [] {
    std::array<Micros, kSpans> all{};
    for (int i = 0; i < kSpans; ++i) {
      const int back = kSpans - 1 - i;
      all[i] = (back % 2 == 0 ? kHorizon : kHorizon * 70 / 99) >> (back / 2);
    }
    return all;
  }();
  return span < 0 ? 0 : ends[span];
}

int Forecaster::SpanOf(Micros age) {
  int span = kSpans;
  while (span > 0 && age < EndOf(span - 1)) --span;
  return span;
}

Forecaster::Curve::Curve(const stored::StoryCourse& course, Micros age)
    : birth(course.birth()), planned_life(course.planned_life()), life(age) {
  uint64_t clicks = 0;
  uint64_t opened = 0;
  for (int span = 0; span < kSpans; ++span) {
    clicks += course.clicks(span);
    opened += course.reads(span);
    reads[span] = static_cast<float>(std::max(clicks, opened));
  }
}

double Forecaster::Curve::ReadsAt(Micros age, int span) const {
  if (age >= life) return reads.back();
  const Micros start = EndOf(span - 1);
  const double before = span == 0 ? 0 : reads[span - 1];
  return before + (reads[span] - before) * static_cast<double>(age - start) /
                      static_cast<double>(std::min(EndOf(span), life) - start);
}

void Forecaster::AddRead(const Item& item, bool is_click, Micros time, Micros now) {
  if (progress_.first_read() == 0 || time < progress_.first_read()) {
    progress_.set_first_read(time);
    is_progress_unsaved_ = true;
  }
  if (item.stored.deleted() || (item.fields().has_publish_time() && time < item.birth_time()))
    return;
  if (stories_.size() >= kMaxStories && !stories_.contains(item.key)) {
    const auto last_read = [](const stored::StoryCourse& course) { return course.last_read(); };
    for (const ItemKey stale : LeastKeys(stories_, kMaxStories / 4, last_read)) {
      stories_.erase(stale);
      story_changes_.NoteErased(stale);
    }
  }
  const auto [entry, is_new] = stories_.try_emplace(item.key);
  stored::StoryCourse& course = entry->second;
  if (is_new) {
    course.set_birth(std::min(item.birth_time(), time));
    course.set_planned_life(PlannedLife(item, course.birth()));
    // One that is first heard of when it is over, as in an import, sets no precedent.
    if (now - course.birth() >= course.planned_life()) course.set_life(course.planned_life());
    course.mutable_clicks()->Resize(kSpans + 1, 0);
    course.mutable_reads()->Resize(kSpans + 1, 0);
  }
  course.set_last_read(std::max(course.last_read(), time));
  const Micros age = time - course.birth();
  auto& counts = is_click ? *course.mutable_clicks() : *course.mutable_reads();
  ++counts[age < course.planned_life() ? SpanOf(age) : kSpans];
  story_changes_.NoteChanged(item.key);
}

void Forecaster::Tick(Micros now, const ItemTable& items) {
  if (std::abs(now - progress_.last_sweep()) < kSweepPeriod) return;
  progress_.set_last_sweep(now);
  is_progress_unsaved_ = true;
  std::vector<ItemKey> over;
  size_t checked = 0;
  for (auto& [key, course] : stories_) {
    if (course.life() != 0) continue;
    const Item& item = *items.Find(key);
    if (const Micros plan = PlannedLife(item, course.birth());
        !item.stored.deleted() && plan != course.planned_life()) {
      course.set_planned_life(plan);
      story_changes_.NoteChanged(key);
    }
    if (item.stored.deleted() || now - course.birth() >= course.planned_life()) over.push_back(key);
    if (++checked % 64 == 0) Pace();
  }
  std::ranges::sort(over);
  for (const ItemKey key : over) {
    stored::StoryCourse& course = stories_.at(key);
    Finish(course, std::clamp<Micros>(now - course.birth(), 1, course.planned_life()));
    story_changes_.NoteChanged(key);
    Pace();
  }
}

void Forecaster::Finish(stored::StoryCourse& course, Micros life) {
  course.set_life(life);
  const Curve curve(course, life);
  const bool was_seen_young = progress_.first_read() - course.birth() <= life / 50;
  if (!was_seen_young || curve.reads.back() < kLeastReadsOfPrecedent) return;
  const size_t place = progress_.precedents() % kMaxPrecedents;
  progress_.set_precedents(progress_.precedents() + 1);
  Keep(place, course);
  precedent_changes_.NoteChanged(place);
}

void Forecaster::Keep(size_t place, const stored::StoryCourse& course) {
  precedents_.resize(std::max(precedents_.size(), place + 1));
  curves_.resize(precedents_.size());
  precedents_[place] = course;
  curves_[place] = Curve(course, course.life());
}

double Forecaster::ReadsSoFar(ItemKey item) const {
  const auto story = stories_.find(item);
  if (story == stories_.end()) return 0;
  const auto sum = [](const auto& counts) {
    return std::reduce(counts.begin(), counts.end(), 0.0);
  };
  return std::max(sum(story->second.clicks()), sum(story->second.reads()));
}

std::optional<Forecast> Forecaster::Predict(const Item& item, Micros now) const {
  const auto story = stories_.find(item.key);
  if (story == stories_.end()) return std::nullopt;
  const Micros age = now - story->second.birth();
  const Micros plan = PlannedLife(item, story->second.birth());
  if (age <= 0 || age >= plan) return std::nullopt;
  const int span = SpanOf(age);
  const int half_span = SpanOf(age / 2);
  const int plan_span = SpanOf(plan);
  const Curve own(story->second, age);
  const double reads = own.reads.back() + 1.0;
  const double pace = (own.ReadsAt(age / 2, half_span) + 1) / reads;

  // Pairs of how unlike it a precedent was, and how many times over that one went on to be read.
  std::vector<std::pair<double, double>> neighbours;
  for (const Curve& other : curves_) {
    if (other.life <= age) continue;
    const double other_reads = other.ReadsAt(age, span) + 1;
    const double other_pace = (other.ReadsAt(age / 2, half_span) + 1) / other_reads;
    // The hour of birth stands for the daily cycle.
    const double apart = static_cast<double>(std::abs(own.birth - other.birth) % kDay) / kDay;
    const double time_left =
        static_cast<double>(other.planned_life - age) / static_cast<double>(plan - age);
    neighbours.emplace_back(Square(std::log(other_reads / reads) / 2) +
                                Square(3 * (other_pace - pace)) +
                                Square(4 * std::min(apart, 1 - apart)) +
                                Square(time_left < 1 ? 2 * std::log(time_left) : 0),
                            (other.ReadsAt(plan, plan_span) + 1) / other_reads);
  }
  if (neighbours.size() < kLeastNeighbours) return std::nullopt;
  // 19, 39 or 59, for which the interval's ends fall on whole ranks.
  const size_t count =
      std::clamp((neighbours.size() / 4 + 1) / 20 * 20, kLeastNeighbours + 1, kMostNeighbours + 1) -
      1;
  std::ranges::nth_element(neighbours, neighbours.begin() + static_cast<ptrdiff_t>(count - 1));
  neighbours.resize(count);
  std::ranges::sort(neighbours, {}, &std::pair<double, double>::second);
  const auto at = [&](size_t rank) { return reads * neighbours[rank].second - 1; };
  const size_t tail = (count + 1) / 20;
  return Forecast{at(count / 2), std::floor(at(tail - 1)), std::ceil(at(count - tail))};
}

void Forecaster::Save(RowVisitor visit) {
  if (std::exchange(is_progress_unsaved_, false))
    visit(RowKey{kForecastRow, kProgress}.Bytes(), progress_.SerializeAsString());
  story_changes_.Save([&](ItemKey item, bool exists) {
    visit(RowKey{kForecastRow, kStories, item}.Bytes(),
          exists ? std::optional(stories_.at(item).SerializeAsString()) : std::nullopt);
  });
  precedent_changes_.Save([&](uint64_t place, bool /*exists*/) {
    visit(RowKey{kForecastRow, kPrecedents, place}.Bytes(), precedents_[place].SerializeAsString());
  });
}

absl::Status Forecaster::Restore(RowKey key, absl::string_view value) {
  if (key.table == kProgress) return ParseRow(value, progress_);
  stored::StoryCourse course;
  LEDE_RETURN_IF_ERROR(ParseRow(value, course));
  if (course.clicks_size() != kSpans + 1 || course.reads_size() != kSpans + 1 ||
      course.life() > kHorizon || (key.table != kStories && key.number >= kMaxPrecedents))
    return Damaged(course.GetTypeName());
  if (key.table == kStories) {
    stories_[key.number] = std::move(course);
    story_changes_.NoteRestored(key.number);
  } else {
    Keep(key.number, course);
  }
  return absl::OkStatus();
}

}  // namespace lede::insight
