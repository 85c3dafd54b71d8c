#include "insight/traffic.h"

#include <cmath>
#include <span>

#include "insight/sheets.h"

namespace lede::insight {
namespace {

constexpr size_t kStoriesListed = 50;
constexpr size_t kSlicesListed = 12;
constexpr double kZ95 = 1.96;

Tally Sum(std::span<const Tally> tallies) {
  Tally sum;
  for (const Tally& tally : tallies) sum += tally;
  return sum;
}

// A click can fall in a period that its impression is not in.
double RateOf(const Tally& tally) {
  return tally.clicks == 0 ? 0 : tally.clicks / std::max<double>(tally.count, tally.clicks);
}

// Of the count, over its square.
double SamplingVariance(const Tally& tally) {
  return tally.count == 0 ? 0 : tally.variance / (tally.count * tally.count);
}

// Wilson's interval, each side of it widened by the sampling error on a log scale.
void Describe(const Tally& tally, v1::Traffic& traffic) {
  const double rate = RateOf(tally);
  traffic.set_impressions(tally.count);
  traffic.set_clicks(tally.clicks);
  traffic.set_ctr(rate);
  traffic.set_ctr_high(1);
  if (tally.count == 0) return;
  const double pull = kZ95 * kZ95 / tally.count;
  const double middle = (rate + pull / 2) / (1 + pull);
  const double reach = std::sqrt(pull * (rate * (1 - rate) + pull / 4)) / (1 + pull);
  const double sampling = kZ95 * std::sqrt(SamplingVariance(tally));
  const auto widen = [&](double end) { return std::hypot(std::log(end / rate), sampling); };
  if (rate > 0) traffic.set_ctr_low(rate * std::exp(-widen(middle - reach)));
  traffic.set_ctr_high(std::min(1.0, rate > 0 ? rate * std::exp(widen(middle + reach))
                                              : (middle + reach) * std::exp(sampling)));
}

void Describe(std::span<const Tally> steps, v1::GetTrafficResponse::Series& series) {
  for (const Tally& tally : steps) {
    series.add_impressions(tally.count);
    series.add_clicks(tally.clicks);
  }
}

// Halves the time in which it was shown, so that a story younger than the period has a trend.
double TrendOf(std::span<const Tally> steps) {
  while (!steps.empty() && steps.front().count == 0) steps = steps.subspan(1);
  while (!steps.empty() && steps.back().count == 0) steps = steps.first(steps.size() - 1);
  if (steps.size() < 2) return 0;
  const Tally early = Sum(steps.first(steps.size() / 2));
  const Tally late = Sum(steps.subspan(steps.size() / 2));
  const double rate = RateOf(Sum(steps));
  const double variance = rate * (1 - rate) * (1 / early.count + 1 / late.count) +
                          rate * rate * (SamplingVariance(early) + SamplingVariance(late));
  return variance > 0 ? (RateOf(late) - RateOf(early)) / std::sqrt(variance) : 0;
}

std::vector<std::string> MostShown(const Window& window, uint64_t sheet, const ItemTable& items,
                                   Micros now) {
  KeyMap<double> shown;
  for (const Window::Page& page : window.pages) {
    for (const auto& [item, tally] : page.book->At(sheet).rows) shown[item] += tally.count;
    Pace();
  }
  std::vector<std::pair<double, uint64_t>> heap;
  for (const auto& [item, count] : shown) heap.emplace_back(count, item);
  std::ranges::make_heap(heap);
  std::vector<std::string> ids;
  for (; !heap.empty() && ids.size() < kStoriesListed; heap.pop_back()) {
    std::ranges::pop_heap(heap);
    const Item* item = items.Find(heap.back().second);
    if (IsPublic(item, now)) ids.push_back(item->fields().id());
  }
  return ids;
}

void ListSlices(const Window& window, uint64_t module, const Breakdowns& breakdowns,
                v1::GetTrafficResponse& response) {
  KeyMap<std::pair<const Sheet*, Tally>> slices;
  for (const Window::Page& page : window.pages) {
    for (const auto& [key, sheet] : page.book->sheets()) {
      if (sheet.module == module)
        slices.try_emplace(key, &sheet, Tally()).first->second.second += sheet.total;
    }
    Pace();
  }
  for (const std::string& attribute : breakdowns) {
    std::vector<std::pair<double, uint64_t>> ranked;
    for (const auto& [key, slice] : slices) {
      if (slice.first->attribute == attribute) ranked.emplace_back(slice.second.count, key);
    }
    KeepHighest(ranked, kSlicesListed);
    for (const auto& [count, key] : ranked) {
      const auto& [sheet, tally] = slices.at(key);
      v1::GetTrafficResponse::SliceTraffic& listed = *response.add_slices();
      listed.mutable_slice()->set_attribute(attribute);
      listed.mutable_slice()->set_value(sheet->value);
      Describe(tally, *listed.mutable_traffic());
    }
  }
}

}  // namespace

void DescribeTraffic(const v1::GetTrafficRequest& request, const Window& window,
                     const Breakdowns& breakdowns, const ItemTable& items, Micros now,
                     v1::GetTrafficResponse& response) {
  const uint64_t module = KeyOfModule(request.module());
  const v1::Slice& slice = request.slice();
  const uint64_t key = slice.attribute().empty()
                           ? module
                           : Slice::Of(slice.attribute(), slice.value()).KeyIn(module);
  std::vector<std::pair<int, const Sheet*>> sheets;
  for (const Window::Page& page : window.pages) sheets.emplace_back(page.step, &page.book->At(key));

  *response.mutable_start_time() = ToTimestamp(window.start);
  response.mutable_step()->set_seconds(window.step / kSecond);
  std::vector<Tally> steps(window.steps);
  for (const auto& [step, sheet] : sheets) steps[step] += sheet->total;
  Describe(Sum(steps), *response.mutable_traffic());
  Describe(steps, *response.mutable_series());

  std::vector<std::string> ids(request.item_ids().begin(), request.item_ids().end());
  if (ids.empty()) ids = MostShown(window, key, items, now);
  for (const std::string& id : ids) {
    const ItemKey item = KeyOfItem(id);
    steps.assign(window.steps, {});
    for (const auto& [step, sheet] : sheets) steps[step] += sheet->At(item);
    v1::GetTrafficResponse::Story& story = *response.add_stories();
    story.set_item_id(id);
    if (const Item* known = items.Find(item)) story.set_title(known->fields().title());
    Describe(Sum(steps), *story.mutable_traffic());
    Describe(steps, *story.mutable_series());
    story.set_trend(TrendOf(steps));
    Pace();
  }
  ListSlices(window, module, breakdowns, response);
}

}  // namespace lede::insight
