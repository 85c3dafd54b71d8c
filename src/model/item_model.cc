#include "model/item_model.h"

#include <algorithm>
#include <numeric>

#include "base/prefetch.h"
#include "model/stored_arrays.h"

namespace lede {

namespace {

constexpr double kMostRateForeseen = 0.6;
// A past that is this far from the present, in log-odds, no longer says much of the item.
constexpr float kMostDrift = 3;

}  // namespace

ItemModel::ItemModel(const stored::ItemModel& stored)
    : evidence_(stored.evidence()),
      time_(stored.time()),
      exposure_(stored.exposure()),
      timeline_(stored.timeline()),
      level_expected_(Load(stored.level_expected())),
      level_clicks_(Load(stored.level_clicks())),
      drift_{stored.drift_time(), stored.drift(4), stored.drift(5),
             Load(stored.drift()).head<4>()} {
  if (stored.has_signals()) signals_.emplace().Edit() = SignalEvidence(stored.signals());
}

void ItemModel::Save(stored::ItemModel& stored) const {
  evidence_.Save(*stored.mutable_evidence());
  timeline_.Save(*stored.mutable_timeline());
  stored.set_time(time_);
  stored.set_exposure(exposure_);
  Store(level_expected_, stored.mutable_level_expected());
  Store(level_clicks_, stored.mutable_level_clicks());
  Store(drift_.chances, stored.mutable_drift());
  stored.add_drift(drift_.shift);
  stored.add_drift(drift_.variance);
  stored.set_drift_time(drift_.time);
  if (signals()) signals()->Save(*stored.mutable_signals());
}

void ItemModel::PrefetchOwn() const {
  Prefetch<char>(
      {reinterpret_cast<const char*>(this), reinterpret_cast<const char*>(&level_expected_)});
}

void ItemModel::PrefetchParts() const {
  evidence_.Prefetch();
  if (!timeline_.periods().empty()) __builtin_prefetch(&timeline_.periods().back());
  if (signals_) __builtin_prefetch(signals());
}

double ItemModel::AddImpression(const Features& visit, const Showing& showing) {
  const double expected = evidence_.AddImpression(visit, showing.exposure);
  exposure_ += showing.exposure.weight * showing.exposure.prominence;
  AddExpected(showing, expected);
  return expected / showing.exposure.weight;
}

void ItemModel::AddClick(const Features& visit, const Showing& showing) {
  AddExpected(showing, evidence_.AddClick(visit, showing.exposure));
  timeline_.At(showing.time).clicks += showing.exposure.weight;
  for (const uint8_t level : showing.levels) level_clicks_[level] += showing.exposure.weight;
  if (signals_) signals_->Edit().AddClick(showing.signals, showing.exposure.weight);
}

void ItemModel::AddExpected(const Showing& showing, double expected) {
  Period& period = timeline_.At(showing.time);
  period.exposure += expected;
  if (showing.is_settled) period.settled += expected;
  for (const uint8_t level : showing.levels) level_expected_[level] += expected;
  if (!signals_ && showing.signals.mask == 0) return;
  if (!signals_) signals_.emplace();
  const double chance = expected / (showing.exposure.weight * showing.exposure.prominence);
  signals_->Edit().AddImpression(showing.signals, expected, chance);
}

void ItemModel::ScaleSignals(double on_clicks, double on_expected) {
  if (signals_) signals_->Edit().Scale(on_clicks, on_expected);
}

void ItemModel::ShiftSignals(const SignalEvidence::Vector& shifts) {
  if (!signals_) return;
  const double before = evidence_.expected();
  evidence_.FollowLevel(before + signals_->Edit().Shift(shifts));
  FollowEvidence(before);
}

void ItemModel::DecayTo(Micros now, Micros half_life) {
  Forget(Remaining(now - std::exchange(time_, now), half_life));
}

void ItemModel::Forget(double kept) {
  evidence_.Decay(kept);
  exposure_ *= kept;
  timeline_.Scale(kept, kept);
  level_expected_ *= kept;
  level_clicks_ *= kept;
  ScaleSignals(kept, kept);
}

void ItemModel::Solve(const Weights& prior, const ClickStream& stream, const PerSpeed& drift_shares,
                      ItemDates dates, Micros now) {
  thread_local std::vector<Micros> breaks;
  breaks.assign(stream.breaks().begin(), stream.breaks().end());
  breaks.push_back(dates.headline);
  timeline_.Coarsen(now, breaks);

  thread_local std::vector<double> matured;
  matured.clear();
  for (const Period& period : timeline_.periods()) matured.push_back(stream.Matured(period));
  const double before = evidence_.expected();
  if (before <= 0) return;
  const double due = std::accumulate(matured.begin(), matured.end(), 0.0) / before;
  // More clicks than could well have come show that the stream's delays are out of date.
  evidence_.Solve(prior,
                  std::max(due, evidence_.clicks() / (kMostRateForeseen * exposure_ + 1e-9)));
  const double early = due < 1 ? (evidence_.matured() - due) / (1 - due) : 0;
  const double growth = FollowEvidence(before);

  // Clicks on a common item vary less than Poisson's, and move its log-odds more than its rate.
  const double gain = 1 / (1 - std::min(evidence_.rate(), 0.6));
  DriftFilter filter(prior.mean[0] - evidence_.posterior().mean[0], prior.variance[0], dates);
  for (size_t i = 0; i < matured.size(); ++i) {
    const Period& period = timeline_.periods()[i];
    // Clicks that are reported without a decision need not be in the period of their impression.
    const Micros grain = period.settled > 0 || period.exposure == 0 ? kHour : 0;
    filter.Add(std::midpoint(period.start, period.end), grain, gain * period.clicks,
               gain * std::lerp(growth * matured[i], period.exposure, early));
  }
  drift_ = filter.Finish(drift_shares);
  drift_.shift *= static_cast<float>(gain);
  drift_.time = std::max(drift_.time, timeline_.periods().back().end);
  if (std::abs(drift_.shift) <= kMostDrift) return;
  drift_.shift = std::copysign(kMostDrift, drift_.shift);
  Forget(0.5);
}

double ItemModel::FollowEvidence(double expected_before) {
  const double growth = expected_before > 0 ? evidence_.expected() / expected_before : 1;
  timeline_.Scale(1, growth);
  level_expected_ *= growth;
  ScaleSignals(1, growth);
  return growth;
}

double ItemModel::ClicksDue(const ClickStream& stream) const {
  double due = 0;
  for (const Period& period : timeline_.periods()) due += stream.Matured(period);
  return due;
}

ItemModel::PerLevel ItemModel::LevelsDue(const ClickStream& stream, ItemDates dates) const {
  PerLevel due = evidence_.matured() * level_expected_;
  if (evidence_.matured() > 0.999) return due;
  PerLevel awaited = PerLevel::Zero();
  for (const Period& period : timeline_.periods()) {
    const double its = period.exposure - stream.Matured(period);
    awaited[AgeLevel(std::midpoint(period.start, period.end) - dates.birth)] += its;
    awaited[HourLevel(std::midpoint(period.start, period.end))] += its;
  }
  for (const Family family : {kAge, kHourOfDay}) {
    const auto levels = Eigen::seq(kFirstLevel[family], kFirstLevel[family + 1] - 1);
    const double total = due(levels).sum();
    due(levels) = (level_expected_ - awaited)(levels).max(1e-3 * level_expected_(levels));
    if (total > 0) due(levels) *= total / due(levels).sum();
  }
  return due;
}

void ItemModel::ShiftIntercept(double shift) {
  const double before = evidence_.expected();
  evidence_.ShiftIntercept(shift);
  FollowEvidence(before);
}

void ItemModel::ShiftEffects(const PerLevel& shrinkage, ItemDates dates) {
  const double before = evidence_.expected();
  if (before <= 0) return;
  PerLevel growth = 1 / (evidence_.rate() + (1 - evidence_.rate()) * shrinkage);
  growth.head<kFirstLevel[kAge]>() = 1 / shrinkage.head<kFirstLevel[kAge]>();
  // Families are taken to be independent within an item.
  double overall = 1;
  for (int family = 0; family < kFamilyCount; ++family) {
    const auto of_family = Eigen::seq(kFirstLevel[family], kFirstLevel[family + 1] - 1);
    const double own = 1 + (level_expected_(of_family) * (growth(of_family) - 1)).sum() / before;
    level_expected_(of_family) *= growth(of_family) / own;
    overall *= own;
    if (family != kSlot) continue;
    evidence_.ScaleProminence(own);
    exposure_ *= own;
  }
  evidence_.FollowLevel(before * overall);
  level_expected_ *= evidence_.expected() / before;
  ScaleSignals(1, evidence_.expected() / before);

  double total = 0;
  for (Period& period : timeline_.periods()) {
    const Micros time = std::midpoint(period.start, period.end);
    const double hourly = period.end - period.start < 4 * kHour ? growth[HourLevel(time)] : 1;
    const double own = growth[AgeLevel(time - dates.birth)] * hourly;
    total += period.exposure *= own;
    period.settled *= own;
  }
  timeline_.Scale(1, evidence_.expected() / total);
}

}  // namespace lede
