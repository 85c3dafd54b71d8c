#include "model/shared_model.h"

#include <algorithm>
#include <numeric>

#include "base/logistic.h"
#include "base/pace.h"
#include "model/effects_fit.h"
#include "model/signal_fit.h"
#include "model/stored_arrays.h"

namespace lede {
namespace {

using Eigen::Index;

// A retired item's evidence is dropped at the first of these limits.
constexpr Micros kHalfLivesKept = 6;
constexpr size_t kMaxRetired = 10'000;
// With fewer clicks, all items start from the module's overall rate.
constexpr double kClicksToFit = 30;

std::vector<BlockFitter> RestoreFitters(const stored::Module& saved) {
  std::vector<BlockFitter> fitters;
  fitters.reserve(kBlockCount);
  for (int block = 0; block < kBlockCount; ++block) {
    fitters.emplace_back(static_cast<Block>(block),
                         block < saved.blocks_size() ? saved.blocks(block) : stored::BlockFit());
  }
  return fitters;
}

FeatureSpace SpaceOf(const std::vector<BlockFitter>& fitters, const FactorPrior& factor_prior) {
  FeatureSpace space{.imputation = factor_prior.imputation()};
  std::ranges::transform(fitters, space.blocks.begin(), &BlockFitter::whitening);
  return space;
}

void Restate(Ledgers& ledgers, const auto& change) {
  ledgers.VisitModelled([&](Ledger& ledger) {
    change(ledger);
    ledger.is_saved = false;
    Pace();
  });
}

}  // namespace

SharedModel::SharedModel(const stored::Module& saved)
    : fitters_(RestoreFitters(saved)),
      factor_prior_(saved.factor_prior()),
      space_(SpaceOf(fitters_, factor_prior_)),
      prior_(saved.content_prior(), static_cast<Index>(1 + space_.width())),
      effects_(StartingEffects()),
      signal_weights_(StartingSignalWeights()),
      drift_shares_(StartingDriftShares()),
      stream_(saved.click_stream()),
      schedule_(saved.schedule()),
      trained_version_(saved.trained_version()),
      bridges_(saved.bridges()) {
  if (saved.effects_size() == kLevelCount) std::ranges::copy(saved.effects(), effects_.begin());
  std::ranges::copy(saved.signal_weights(), signal_weights_.begin());
  if (!saved.drift_shares().empty()) drift_shares_ = Load(saved.drift_shares());
}

void SharedModel::Save(stored::Module& saved) const {
  for (const BlockFitter& fitter : fitters_) *saved.add_blocks() = fitter.state();
  *saved.mutable_factor_prior() = factor_prior_.state();
  prior_.Save(*saved.mutable_content_prior());
  Store(effects_, saved.mutable_effects());
  Store(signal_weights_, saved.mutable_signal_weights());
  Store(drift_shares_, saved.mutable_drift_shares());
  stream_.Save(*saved.mutable_click_stream());
  *saved.mutable_schedule() = schedule_;
  saved.set_trained_version(trained_version_);
  *saved.mutable_bridges() = bridges_.stored();
}

void SharedModel::UseTrained(const TrainedChange& change, Ledgers& ledgers) {
  BlockFitter& fitter = fitters_[kFactorBlock];
  const std::shared_ptr<const Whitening> old = fitter.whitening();
  BasisChange basis = fitter.Restart(change.model ? SampleOf(*change.model) : stored::BlockFit());
  std::optional<SharedUsers> users;
  if (change.model && change.last)
    users.emplace(*change.last, *old, *change.model, *fitter.whitening());
  const bool is_related = users && users->are_enough();
  if (is_related) {
    users->Relate(kFactorBlock, basis);
    bridges_.Extend(trained_version_, *old, *fitter.whitening(), basis.features);
  } else {
    bridges_ = FactorBridges();
  }
  trained_version_ = change.version;
  ChangeBasis(kFactorBlock, basis, ledgers);
  if (auto products = fitters_[kProductBlock].Follow(fitter)) {
    if (is_related) users->Relate(kProductBlock, *products);
    ChangeBasis(kProductBlock, *products, ledgers);
  }
  trust().Restart(change.model && change.model->scores_are_log_odds(),
                  is_related && change.last->method() == change.model->method());
}

bool SharedModel::Encode(const stored::Context& context, Micros now, bool is_new, Ledgers& ledgers,
                         Features& visit) {
  if (context.trained_version() != trained_version_) {
    stored::Context restated = context;
    bridges_.Cross(restated);
    space_.Encode(restated, visit);
    return false;
  }
  bool restated = false;
  // A trained model's whitening is fixed, since its items' vectors are stated in it.
  for (int block = trained_version_ != 0 ? kNamedBlock : kFactorBlock;
       is_new && block < kBlockCount; ++block) {
    if (const auto change = block == kProductBlock
                                ? fitters_[block].Follow(fitters_[kFactorBlock])
                                : fitters_[block].Observe(context, now, settings.max_features)) {
      ChangeBasis(block, *change, ledgers);
      restated = true;
    }
  }
  space_.Encode(context, visit);
  if (is_new) factor_prior_.Observe(visit, space_);
  return restated;
}

void SharedModel::ChangeBasis(int block, const BasisChange& change, Ledgers& ledgers) {
  const auto before = static_cast<Index>(1 + space_.StartOf(block));
  const auto after = static_cast<Index>(space_.width() - space_.StartOf(block + 1));
  const auto embed = [&](const Eigen::MatrixXf& part) {
    Eigen::MatrixXf whole =
        Eigen::MatrixXf::Zero(before + part.rows() + after, before + part.cols() + after);
    whole.topLeftCorner(before, before).setIdentity();
    whole.block(before, before, part.rows(), part.cols()) = part;
    whole.bottomRightCorner(after, after).setIdentity();
    return whole;
  };
  const Eigen::MatrixXf features = embed(change.features);
  const Eigen::MatrixXf weights = embed(change.weights);
  factor_prior_ = FactorPrior();
  space_ = SpaceOf(fitters_, factor_prior_);
  prior_.ChangeBasis(weights, static_cast<Block>(block), space_, change.keeps_variances);
  ledgers.VisitModelled([&](Ledger& ledger) {
    ledger.model->ChangeBasis(features, weights);
    Pace();
  });
}

void SharedModel::Solve(const Ledger& ledger, ItemModel& model, Micros now) const {
  thread_local Weights prior;
  prior_.Fill(ledger.content(), prior);
  prior.variance[0] = OwnVariance(prior, model.evidence().posterior());
  model.Solve(prior, stream_, drift_shares_, ledger.dates, now);
}

Prospects SharedModel::prospects() const {
  const double clicks = schedule_.clicks() + schedule_.new_clicks();
  const double impressions = schedule_.impressions() + schedule_.new_impressions();
  return {impressions, (clicks + 0.3) / (std::max(impressions, clicks) + 10),
          stream_.impressions_per_second()};
}

bool SharedModel::IsMaturingDue(Micros now) {
  const Micros spacing = std::max(kSecond / 4, stream_.median_delay() / 16);
  if (std::abs(now - schedule_.maturing_time()) < spacing &&
      std::abs(stream_.watermark() - schedule_.maturing_watermark()) < spacing) {
    return false;
  }
  schedule_.set_maturing_time(now);
  schedule_.set_maturing_watermark(stream_.watermark());
  return true;
}

// Due when the evidence has grown by a share, or else when there has been traffic and time enough
// to pay for it; but unless thorough, never so often as to take much of a core. What is fitted
// while clicks are missing would blame the hour.
bool SharedModel::IsRefitDue(Micros now, bool thorough) const {
  if (stream_.is_stalled()) return false;
  const Micros waited = std::abs(now - schedule_.refit_time());
  const auto items = static_cast<Micros>(schedule_.items());
  if (!thorough && waited < items * kMillisecond) return false;
  return schedule_.new_clicks() > 0.05 * schedule_.clicks() ||
         schedule_.new_impressions() > 10 + 0.1 * schedule_.impressions() ||
         (waited >= 10 * kSecond + 10 * kMillisecond * items &&
          schedule_.new_clicks() >= 20 + static_cast<double>(items) / 4) ||
         waited >= kHour;
}

void SharedModel::LevelIfFlooded(Ledgers& ledgers) {
  if (schedule_.new_clicks() < 10 + 0.15 * schedule_.clicks()) return;
  double clicks = 0;
  double due = 0;
  ledgers.VisitModelled([&](const Ledger& ledger) {
    clicks += ledger.model->evidence().clicks();
    due += ledger.model->ClicksDue(stream_);
    Pace();
  });
  const double shift = std::clamp(std::log(clicks / due), -8.0, 8.0);
  if (!(std::abs(shift) > 0.1)) return;
  prior_.SetLevel(prior_.level() + static_cast<float>(shift));
  Restate(ledgers, [&](Ledger& ledger) { ledger.model->ShiftIntercept(shift); });
}

bool SharedModel::RefitIfDue(Micros now, bool thorough, Ledgers& ledgers) {
  if (!IsRefitDue(now, thorough)) return false;
  const std::vector<Specimen> items = GatherSpecimens(now, ledgers);
  double clicks = 0;
  double impressions = 0;
  double matured = 0;
  for (const Specimen& item : items) {
    const Evidence& evidence = item.model->evidence();
    clicks += item.weight * evidence.clicks();
    impressions += item.weight * evidence.impressions();
    matured += item.weight * evidence.impressions() * evidence.matured();
  }
  schedule_.set_refit_time(now);
  schedule_.set_items(items.size());
  schedule_.set_clicks(clicks);
  schedule_.set_impressions(impressions);
  schedule_.set_new_clicks(0);
  schedule_.set_new_impressions(0);

  factor_prior_.Fit(space_);
  space_.imputation = factor_prior_.imputation();
  if (clicks >= kClicksToFit) {
    RefitSignals(items, ledgers);
    RefitEffects(items, ledgers);
    prior_.Fit(items, space_, settings.shares_weights);
    RefitDriftShares(items);
  } else if (matured >= 10) {
    // After a long quiet spell there is too little left to improve on the last fit.
    const double rate = std::min((clicks + 0.3) / (matured + 10), 0.9);
    // What the shared effects add is no part of the level.
    double shared = 0;
    for (const Specimen& item : items) {
      shared += effects_[AgeLevel(now - item.dates.birth)];
      const SignalEvidence* sums = item.model->signals();
      for (int i = 1; sums && sums->expected[0] > 0 && i < kSignalCount; ++i) {
        shared += signal_weights_[i] * sums->expected[i] / sums->expected[0];
      }
    }
    prior_.SetLevel(static_cast<float>(Logit(rate) - shared / static_cast<double>(items.size())));
  }
  return true;
}

std::vector<Specimen> SharedModel::GatherSpecimens(Micros now, Ledgers& ledgers) {
  std::vector<Specimen> items;
  Weights prior;
  size_t retired = 0;
  // Newest first, so that the oldest give way.
  for (auto next = ledgers.end(); next != ledgers.begin();) {
    Ledger& ledger = *--next;
    if (ledger.model && ledger.is_live) ledger.model->Decay(now, settings.half_life);
    const Micros idle = ledger.model ? now - ledger.model->time() : 0;
    if (ledger.model && (idle / kHalfLivesKept > settings.half_life ||
                         ledger.model->evidence().impressions() < 1e-4 ||
                         (!ledger.is_live && ++retired > kMaxRetired))) {
      ledgers.DropModel(ledger);
    }
    if (ledger.model) {
      prior_.Fill(ledger.content(), prior);
      items.push_back({ledger.model.get(), ledger.content(), ledger.dates,
                       Remaining(idle, settings.half_life), prior.mean[0], prior.variance[0]});
      Pace();
    } else if (!ledger.is_live && ledger.content_hash != 0) {
      ledger.tokens = std::vector<Token>();
      ledger.trained = std::vector<float>();
      ledger.content_hash = 0;
      ledger.is_saved = false;
    }
  }
  return items;
}

void SharedModel::RefitEffects(std::span<const Specimen> items, Ledgers& ledgers) {
  const Effects shifts = FitEffectShifts(effects_, items, stream_);
  const auto shift = Eigen::Array<float, kLevelCount, 1>::Map(shifts.data());
  if (shift.abs().maxCoeff() < 0.01) return;
  std::ranges::transform(effects_, shifts, effects_.begin(), std::plus());
  const ItemModel::PerLevel shrinkage = (-shift).exp().cast<double>();
  Restate(ledgers, [&](Ledger& ledger) { ledger.model->ShiftEffects(shrinkage, ledger.dates); });
}

void SharedModel::RefitSignals(std::span<const Specimen> items, Ledgers& ledgers) {
  const SignalEvidence::Vector shifts = FitSignalShifts(signal_weights_, items);
  if (shifts.lpNorm<Eigen::Infinity>() < 0.003) return;
  for (int i = 0; i < kSignalCount; ++i) signal_weights_[i] += static_cast<float>(shifts[i]);
  Restate(ledgers, [&](Ledger& ledger) { ledger.model->ShiftSignals(shifts); });
}

// A step of EM over the items with clicks enough to tell the speeds apart.
void SharedModel::RefitDriftShares(std::span<const Specimen> items) {
  PerSpeed counts = 4 * StartingDriftShares();
  for (const Specimen& item : items) {
    if (item.model->evidence().clicks() < 10) continue;
    counts += static_cast<float>(item.weight) * item.model->drift().chances;
  }
  drift_shares_ = counts / counts.sum();
}

}  // namespace lede
