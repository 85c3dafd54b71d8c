#include "model/click_stream.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace lede {
namespace {

// A click this soon counts as instant.
constexpr Micros kInstant = 250 * kMillisecond;
// Silence counts against items until this many clicks are overdue; the rest of it waits.
constexpr double kTrustedSilence = 5;
// A stream has stopped when both of these are passed.
constexpr double kStallClicks = 20;
constexpr Micros kStallTime = 30 * kSecond;
constexpr int kMaxGaps = 32;
// The current click rate rests on about this many of the latest clicks.
constexpr double kRateClicks = 200;
// A bin of delays remembers this many clicks' worth of showings, or more if it is a long delay.
constexpr double kDelayClicks = 2000;

// Bin k holds the delays whose place is in (k - 1, k].
double PlaceOf(Micros delay) {
  return delay <= kInstant ? 0 : 2 * std::log2(static_cast<float>(delay) / kInstant);
}

Micros DelayAt(double place) { return static_cast<Micros>(kInstant * std::exp2(place / 2)); }

}  // namespace

ClickStream::ClickStream(const stored::ClickStream& stored)
    : state_(stored), timeline_(stored.timeline()) {
  state_.clear_timeline();
  state_.mutable_delays()->Resize(kBins, 0);
  state_.mutable_forgotten()->Resize(kBins, 0);
  state_.mutable_arrived()->Resize(kBins, 1);
  ListBreaks();
}

void ClickStream::Save(stored::ClickStream& stored) const {
  stored = state_;
  timeline_.Save(*stored.mutable_timeline());
}

void ClickStream::AddClick(Micros shown, Micros time, bool is_timed, double weight) {
  timeline_.At(shown).clicks += weight;
  state_.set_next_watermark(std::max(state_.next_watermark(), time));
  state_.set_new_clicks(state_.new_clicks() + 1);
  // A backlog without times says how long the outage was, not how slow readers are.
  const auto holds_it = [&](const Gap& gap) { return gap.start() <= shown && shown < gap.end(); };
  if (!is_timed && (is_stalled() || std::ranges::any_of(state_.gaps(), holds_it))) return;
  const auto bin = static_cast<size_t>(std::ceil(PlaceOf(time - shown)));
  state_.mutable_delays()->at(static_cast<int>(std::min(bin, kBins - 1))) += weight;
}

void ClickStream::Update(Micros now, Micros half_life) {
  const double kept = Remaining(now - state_.time(), half_life);
  timeline_.Scale(kept, kept);
  for (double& clicks : *state_.mutable_delays()) clicks *= kept;
  for (double& exposure : *state_.mutable_forgotten()) exposure *= kept;
  state_.set_time(now);
  state_.set_next_watermark(std::min(state_.next_watermark(), now));
  state_.set_watermark(std::min(state_.watermark(), now));

  if (state_.new_clicks() > 0) {
    MoveWatermark();
    FitDelays();
    FitRate();
    auto& gaps = *state_.mutable_gaps();
    for (Gap& gap : gaps) gap.set_missing(MissingShare(gap));
    const auto is_over = [&](const Gap& gap) { return gap.missing() < 0.2; };
    gaps.erase(std::remove_if(gaps.begin(), gaps.end(), is_over), gaps.end());
    if (gaps.size() > kMaxGaps) gaps.DeleteSubrange(0, 1);
    state_.set_new_clicks(0);
    state_.set_last_arrival(now);
  }
  state_.set_overdue(ClicksDueBetween(watermark(), now));
  ListBreaks();
  timeline_.Coarsen(now, breaks_);
}

// If it passes over a time in which far too few clicks happened, that is a gap.
void ClickStream::MoveWatermark() {
  const Micros start = watermark();
  const Micros end = state_.next_watermark();
  state_.set_watermark(end);
  if (end - start < kStallTime) return;
  const double due = ClicksDueBetween(start, end);
  if (due < kStallClicks || state_.new_clicks() > due / 4) return;
  Gap& gap = *state_.add_gaps();
  gap.set_start(start);
  gap.set_end(end);
  gap.set_rate(state_.rate());
}

// Each bin's clicks are set against only the showings that are old enough to have had them.
void ClickStream::FitDelays() {
  std::array<double, kBins + 1> exposure = {};
  double clicks = 1;
  for (const Period& period : timeline_.periods()) {
    clicks += period.clicks;
    const double place =
        std::min<double>(PlaceOf(watermark() - std::midpoint(period.start, period.end)), kBins - 1);
    const auto bin = static_cast<size_t>(place);
    exposure[bin] += period.exposure * (1 - (place - std::floor(place)));
    exposure[bin + 1] += period.exposure * (place - std::floor(place));
  }
  std::partial_sum(exposure.rbegin(), exposure.rend(), exposure.rbegin());
  if (exposure[0] <= 0) return;
  double sum = 1e-3 / exposure[0];
  for (int bin = 0; bin < int{kBins}; ++bin) {
    const double too_young = exposure[0] - exposure[bin];
    const double memory = std::max(kDelayClicks * exposure[0] / clicks, 3 * too_young);
    const double held = std::max(exposure[bin] - state_.forgotten(bin), 0.0);
    if (held > memory) {
      state_.set_delays(bin, state_.delays(bin) * memory / held);
      state_.set_forgotten(bin, exposure[bin] - memory);
    }
    sum += state_.delays(bin) / (std::min(held, memory) + 0.02 * too_young + 1e-9);
    state_.set_arrived(bin, sum);
  }
  for (double& share : *state_.mutable_arrived()) share /= sum;
}

// On the low side, so that a few lucky clicks do not make the quiet after them look like an outage.
void ClickStream::FitRate() {
  double clicks = 0;
  double exposure = 1;
  const std::span<const Period> periods = timeline_.periods();
  for (auto period = periods.rbegin(); period != periods.rend() && clicks < kRateClicks; ++period) {
    clicks += period->clicks;
    exposure += period->exposure * ShareBy(*period, watermark());
  }
  state_.set_rate(std::max(0.0, clicks - 2 * std::sqrt(clicks)) / exposure);
}

// The least-squares share of the gap's clicks that has not turned up since.
double ClickStream::MissingShare(const Gap& gap) const {
  double shortfall = 0;
  double at_stake = 0;
  for (const Period& period : timeline_.periods()) {
    const double share = ShareBetween(period, gap.start(), gap.end());
    const double clicks = gap.rate() * period.exposure;
    shortfall += share * (clicks * ShareBy(period, watermark()) - period.clicks);
    at_stake += share * share * clicks;
  }
  return at_stake > 0.01 ? std::clamp(shortfall / at_stake, 0.0, 1.0) : 0;
}

void ClickStream::ListBreaks() {
  breaks_ = {watermark()};
  for (const Gap& gap : state_.gaps()) breaks_.insert(breaks_.end(), {gap.start(), gap.end()});
  const auto& arrived = state_.arrived();
  longest_delay_ =
      DelayAt(static_cast<double>(std::ranges::lower_bound(arrived, 0.999) - arrived.begin()));
}

double ClickStream::ShareWithin(Micros delay) const {
  if (delay < 0) return 0;
  if (delay >= longest_delay_) return 1;
  const double place = PlaceOf(delay);
  const auto bin = static_cast<int>(place);
  return std::lerp(state_.arrived(bin), state_.arrived(std::min<int>(bin + 1, kBins - 1)),
                   place - bin);
}

double ClickStream::ShareBy(const Period& period, Micros time) const {
  if (time - period.end >= longest_delay_) return 1;
  const Micros sixth = (period.end - period.start) / 6;
  const Micros delay = time - period.start;
  return (ShareWithin(delay - sixth) + ShareWithin(delay - 3 * sixth) +
          ShareWithin(delay - 5 * sixth)) /
         3;
}

double ClickStream::ShareBetween(const Period& period, Micros start, Micros end) const {
  return ShareBy(period, end) - ShareBy(period, start);
}

double ClickStream::ClicksDueBetween(Micros start, Micros end) const {
  double exposure = 0;
  for (const Period& period : timeline_.periods()) {
    exposure += period.exposure * ShareBetween(period, start, end);
  }
  return state_.rate() * exposure;
}

double ClickStream::Matured(const Period& period) const {
  double share = ShareBy(period, watermark());
  if (share < 1) {
    const double trust = kTrustedSilence / std::max(state_.overdue(), kTrustedSilence);
    share = std::lerp(share, ShareBy(period, state_.time()), trust);
  }
  for (const Gap& gap : state_.gaps()) {
    share -= gap.missing() * ShareBetween(period, gap.start(), gap.end());
  }
  return period.settled + std::max(share, 0.0) * (period.exposure - period.settled);
}

bool ClickStream::is_stalled() const {
  return state_.overdue() >= kStallClicks && state_.time() - state_.last_arrival() >= kStallTime;
}

Micros ClickStream::median_delay() const {
  const auto above = std::ranges::lower_bound(state_.arrived(), 0.5);
  if (above == state_.arrived().begin()) return 0;
  const auto bin = static_cast<double>(above - state_.arrived().begin());
  return DelayAt(bin - (*above - 0.5) / (*above - above[-1]));
}

double ClickStream::impressions_per_second() const {
  double impressions = 0;
  Micros since = state_.time() - kSecond;
  for (const Period& period : timeline_.periods()) {
    if (period.end < state_.time() - kDay) continue;
    impressions += period.exposure;
    since = std::min(since, period.start);
  }
  return impressions / ToSeconds(state_.time() - since);
}

}  // namespace lede
