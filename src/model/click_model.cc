#include "model/click_model.h"

#include <algorithm>
#include <cmath>

#include "base/logistic.h"
#include "base/pace.h"
#include "model/block_fitter.h"
#include "model/ledgers.h"
#include "model/shared_fit.h"

namespace lede {
namespace {

using Eigen::Index;

// Slots from this one on share an effect.
constexpr size_t kLastSlot = 31;
// An item is solved at once when its evidence was gathered this far from where it now points.
constexpr double kMaxMovement = 0.5;
constexpr size_t kSolvesPerTick = 128;
constexpr Micros kHalfLivesKept = 14;

bool DiffersMuch(const stored::Prior& a, const stored::Prior& b) {
  const auto alike = [](float x, float y) { return std::abs(std::log(x / y)) < 0.05; };
  return std::abs(a.mean() - b.mean()) > 0.02 ||
         !std::equal(a.variances().begin(), a.variances().end(), b.variances().begin(), alike);
}

class BayesianClickModel final : public ClickModel {
 public:
  explicit BayesianClickModel(const stored::Module& saved)
      : slot_effects_(saved.slot_effects().begin(), saved.slot_effects().end()),
        refit_(saved.refit()) {
    for (int block = 0; block < kBlockCount; ++block) {
      fitters_.emplace_back(static_cast<Block>(block),
                            block < saved.blocks_size() ? saved.blocks(block) : stored::BlockFit());
      space_.blocks[block] = fitters_.back().whitening();
    }
    SetPrior(saved.has_prior() ? saved.prior() : StartingPrior());
  }

  void Configure(ModelSettings settings) override { settings_ = settings; }

  void SetLive(ItemKey item, bool live) override { ledgers_.Of(item).is_live = live; }

  void BeginVisit(const stored::Context& context, Micros now, Micros age) override {
    now_ = now;
    weight_ = Remaining(age);
    for (int block = 0; block < kBlockCount; ++block) {
      if (const auto change = fitters_[block].Observe(context, now, settings_.max_features)) {
        ChangeBasis(block, *change);
      }
    }
    space_.Encode(context, visit_);
  }

  void AddImpression(ItemKey item, size_t slot) override {
    ++Learn(item, slot, &Evidence::AddImpression).impression_count;
    refit_.set_new_impressions(refit_.new_impressions() + 1);
  }

  void AddClick(ItemKey item, size_t slot) override {
    ++Learn(item, slot, &Evidence::AddClick).click_count;
    refit_.set_new_clicks(refit_.new_clicks() + 1);
  }

  void AddToTotal(ItemKey item, const std::string& type, int count, double value) override {
    Ledger& ledger = ledgers_.Of(item);
    v1::EventTotal& total = ledger.events[type];
    total.set_count(total.count() + count);
    total.set_value(total.value() + value);
    ledger.is_saved = false;
  }

  void Tick(Micros now, bool thorough) override {
    now_ = now;
    if (IsRefitDue()) Refit();
    std::vector<std::pair<double, ItemKey>> queue;
    for (const ItemKey item : stale_) {
      const Evidence* evidence = ledgers_.Of(item).evidence.get();
      queue.emplace_back(evidence ? evidence->movement() : 0, item);
    }
    const size_t solves = thorough ? queue.size() : std::min(queue.size(), kSolvesPerTick);
    const auto rest = queue.begin() + static_cast<ptrdiff_t>(solves);
    std::nth_element(queue.begin(), rest, queue.end(), std::greater());
    std::for_each(queue.begin(), rest, [&](const auto& entry) {
      Ledger& ledger = ledgers_.Of(entry.second);
      if (ledger.evidence) Solve(ledger);
      ledger.is_stale = false;
    });
    stale_.clear();
    std::for_each(rest, queue.end(), [&](const auto& entry) { stale_.push_back(entry.second); });
  }

  bool IsUpToDate() const override { return stale_.empty(); }

  Changes TakeChanges() override { return std::exchange(changes_, {}); }

  const FeatureSpace& feature_space() const override { return space_; }

  Belief BeliefAbout(ItemKey item) const override {
    const Evidence* evidence = EvidenceOf(item);
    const Weights& weights = evidence ? evidence->posterior() : prior_weights_;
    const auto size = static_cast<size_t>(weights.mean.size());
    return {{weights.mean.data(), size},
            {weights.variance.data(), size},
            evidence ? static_cast<float>(evidence->impressions()) : 0,
            evidence ? static_cast<float>(evidence->clicks()) : 0};
  }

  void Describe(ItemKey item, Micros now, v1::ItemStats& stats) const override {
    Weights weights = prior_weights_;
    if (const Ledger* ledger = ledgers_.Find(item)) {
      stats.set_impression_count(ledger->impression_count);
      stats.set_click_count(ledger->click_count);
      stats.mutable_events()->insert(ledger->events.begin(), ledger->events.end());
      if (ledger->evidence) {
        // On a copy, since a query is not in the journal and so must change nothing.
        Evidence evidence = *ledger->evidence;
        if (ledger->is_live) evidence.Decay(now, settings_.half_life);
        evidence.Solve(prior_weights_);
        weights = evidence.posterior();
      }
    }
    const double margin = 1.96 * std::sqrt(weights.variance[0]);
    stats.set_estimated_ctr(Sigmoid(weights.mean[0]));
    stats.set_ctr_low(Sigmoid(weights.mean[0] - margin));
    stats.set_ctr_high(Sigmoid(weights.mean[0] + margin));
  }

  void Save(stored::Module& saved, const LedgerVisitor& visit) override {
    for (const BlockFitter& fitter : fitters_) *saved.add_blocks() = fitter.state();
    *saved.mutable_prior() = prior_;
    saved.mutable_slot_effects()->Assign(slot_effects_.begin(), slot_effects_.end());
    *saved.mutable_refit() = refit_;
    uint64_t serial = 0;
    for (Ledger& ledger : ledgers_) {
      if (!std::exchange(ledger.is_saved, true)) {
        stored::Ledger stored = SaveLedger(ledger);
        visit(serial, stored);
        Pace();
      }
      ++serial;
    }
  }

  void Restore(const stored::Ledger& ledger) override {
    RestoreLedger(ledger, ledgers_.Of(ledger.item()));
    if (ledger.is_stale()) stale_.push_back(ledger.item());
  }

 private:
  double Remaining(Micros age) const {
    return age <= 0 ? 1 : std::exp2(-ToSeconds(age) / ToSeconds(settings_.half_life));
  }

  const Evidence* EvidenceOf(ItemKey item) const {
    const Ledger* ledger = ledgers_.Find(item);
    return ledger ? ledger->evidence.get() : nullptr;
  }

  Ledger& Learn(ItemKey item, size_t slot, decltype(&Evidence::AddClick) add) {
    slot = std::min(slot, kLastSlot);
    while (slot >= slot_effects_.size()) {
      slot_effects_.push_back(slot_effects_.empty() ? 0 : slot_effects_.back());
    }
    Ledger& ledger = ledgers_.Of(item);
    if (!ledger.evidence) ledger.evidence = std::make_unique<Evidence>(prior_weights_, now_);
    ledger.evidence->Decay(now_, settings_.half_life);
    (*ledger.evidence.*add)(visit_, slot, slot_effects_[slot], weight_);
    if (ledger.evidence->movement() > kMaxMovement) Solve(ledger);
    MarkStale(ledger);
    return ledger;
  }

  void MarkStale(Ledger& ledger) {
    if (!std::exchange(ledger.is_stale, true)) stale_.push_back(ledger.item);
    ledger.is_saved = false;
  }

  void Solve(Ledger& ledger) {
    ledger.evidence->Solve(prior_weights_);
    ledger.is_saved = false;
    if (!changes_.all) changes_.items.push_back(ledger.item);
    // A module that nobody serves must not gather changes without end.
    if (std::ssize(changes_.items) > ledgers_.end() - ledgers_.begin()) changes_ = {.all = true};
    Pace();
  }

  void SetPrior(stored::Prior prior) {
    prior_ = std::move(prior);
    const auto size = static_cast<Index>(1 + space_.width());
    prior_weights_.mean.setZero(size);
    prior_weights_.mean[0] = prior_.mean();
    prior_weights_.variance.setConstant(size, prior_.variances(0));
    for (int block = 0; block < kBlockCount; ++block) {
      prior_weights_.variance.tail(size - 1 - static_cast<Index>(space_.StartOf(block)))
          .setConstant(prior_.variances(1 + block));
    }
    changes_ = {.all = true};
  }

  void ChangeBasis(int block, const BasisChange& change) {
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
    space_.blocks[block] = fitters_[block].whitening();
    if (change.is_reset) prior_.set_variances(1 + block, StartingPrior().variances(1 + block));
    SetPrior(prior_);
    for (Ledger& ledger : ledgers_) {
      if (!ledger.evidence) continue;
      ledger.evidence->ChangeBasis(features, weights);
      Solve(ledger);
    }
  }

  // Due when the evidence has grown by a share, or after a time that grows with the cost.
  bool IsRefitDue() {
    const Micros period = 10 * kSecond + (ledgers_.end() - ledgers_.begin()) * kMillisecond;
    return refit_.new_clicks() > 0.05 * refit_.clicks() ||
           refit_.new_impressions() > 10 + 0.1 * refit_.impressions() ||
           std::abs(now_ - refit_.time()) >= period;
  }

  void Refit() {
    refit_.Clear();
    refit_.set_time(now_);
    std::vector<WeightedEvidence> items;
    for (Ledger& ledger : ledgers_) {
      if (!ledger.evidence) continue;
      const Micros idle = now_ - ledger.evidence->time();
      if (idle / kHalfLivesKept > settings_.half_life || ledger.evidence->impressions() < 1e-4) {
        ledger.evidence.reset();
        ledger.is_saved = false;
        changes_.items.push_back(ledger.item);
        continue;
      }
      if (ledger.is_live && idle > settings_.half_life / 16) {
        ledger.evidence->Decay(now_, settings_.half_life);
        MarkStale(ledger);
      }
      const double weight = Remaining(now_ - ledger.evidence->time());
      items.push_back({ledger.evidence.get(), weight});
      refit_.set_clicks(refit_.clicks() + weight * ledger.evidence->clicks());
      refit_.set_impressions(refit_.impressions() + weight * ledger.evidence->impressions());
    }

    stored::Prior prior = FitPrior(prior_, space_, items);
    const bool prior_moves = DiffersMuch(prior, prior_);
    if (prior_moves) SetPrior(std::move(prior));
    const std::vector<float> shifts = FitSlotShifts(slot_effects_, prior_, items);
    const bool slots_move = std::any_of(shifts.begin(), shifts.end(),
                                        [](float shift) { return std::abs(shift) > 0.01; });
    if (!prior_moves && !slots_move) return;
    for (size_t slot = 0; slots_move && slot < shifts.size(); ++slot) {
      slot_effects_[slot] += shifts[slot];
    }
    for (Ledger& ledger : ledgers_) {
      if (!ledger.evidence) continue;
      if (slots_move) ledger.evidence->ShiftSlots(shifts);
      ledger.is_saved &= !slots_move;
      if (ledger.is_live) MarkStale(ledger);
      Pace();
    }
  }

  ModelSettings settings_;
  std::vector<BlockFitter> fitters_;
  FeatureSpace space_;
  stored::Prior prior_;
  Weights prior_weights_;
  std::vector<float> slot_effects_;
  stored::RefitSchedule refit_;
  Ledgers ledgers_;
  std::vector<ItemKey> stale_;
  Changes changes_;

  Micros now_ = 0;
  Features visit_;
  double weight_ = 1;
};

}  // namespace

std::unique_ptr<ClickModel> ClickModel::Create(const stored::Module& saved) {
  return std::make_unique<BayesianClickModel>(saved);
}

}  // namespace lede
