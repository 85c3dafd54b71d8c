#include "model/click_model.h"

#include <algorithm>
#include <cmath>

#include "base/logistic.h"
#include "base/pace.h"
#include "model/factor_shift.h"
#include "model/shared_model.h"

namespace lede {
namespace {

// A tick solves at least the first number of stale items, and up to the second if their beliefs
// could move by this much.
constexpr size_t kLeastSolves = 32;
constexpr size_t kMostSolves = 128;
constexpr double kUrgentMovement = 0.1;
constexpr float kDriftWorthResolving = 0.6F;

void Increase(v1::EventTotal& total, int64_t count, double value) {
  total.set_count(total.count() + count);
  total.set_value(total.value() + value);
}

class BayesianClickModel final : public ClickModel {
 public:
  explicit BayesianClickModel(const stored::Module& saved) : shared_(saved) { NoteEffects(); }

  std::unique_ptr<ClickModel> Fork() const override {
    stored::Module saved;
    shared_.Save(saved);
    auto fork = std::make_unique<BayesianClickModel>(saved);
    for (const Ledger& ledger : ledgers_) {
      if (!ledger.model) continue;
      stored::Ledger copy = SaveLedger(ledger);
      copy.clear_impression_count();
      copy.clear_click_count();
      copy.clear_events();
      fork->Restore(copy);
      fork->ledgers_.Of(ledger.item).is_saved = false;
      Pace();
    }
    return fork;
  }

  void Configure(ModelSettings settings) override { shared_.settings = settings; }

  void UseTrained(const TrainedChange& change, const ItemTable& items, Micros now) override {
    const bool is_new = change.version != trained_version();
    if (is_new) shared_.UseTrained(change, ledgers_);
    trained_.reset();
    if (change.model) trained_.emplace(*change.model, *shared_.space().blocks[kFactorBlock]);
    if (!is_new) return;
    now_ = now;
    for (Ledger& ledger : ledgers_) {
      ledger.is_saved &= ledger.trained.empty();
      ledger.trained.clear();
      if (ledger.is_live || ledger.model) NoteTrained(items.Find(ledger.item)->fields(), ledger);
      Pace();
    }
    SolveAll();
  }

  uint32_t trained_version() const override { return shared_.trained_version(); }

  void SetLive(const Item& item, Micros now) override {
    Ledger& ledger = ledgers_.Of(item.key);
    ledger.is_live = true;
    NoteChange(item.key);
    NoteTrained(item.fields(), ledger);
    const uint64_t content_hash = ContentHash(item.fields());
    if (ledger.dates.birth == item.birth_time() && ledger.content_hash == content_hash) return;
    const uint64_t title_hash = StableHash(item.fields().title());
    if (ledger.model && ledger.title_hash != title_hash) ledger.dates.headline = now;
    ledger.dates.birth = item.birth_time();
    ledger.title_hash = title_hash;
    ledger.content_hash = content_hash;
    ledger.theme = ThemeOf(item.fields());
    ledger.tokens = TokensOf(item.fields());
    ledger.is_saved = false;
    if (ledger.model) MarkStale(ledger);
  }

  void Retire(ItemKey item) override { ledgers_.Of(item).is_live = false; }

  void BeginVisit(const stored::Context& context, Micros now, bool is_new) override {
    now_ = now;
    if (shared_.Encode(context, now, is_new, ledgers_, visit_)) SolveAll();
  }

  void Prefetch(std::span<const ItemKey> items) const override {
    thread_local std::vector<const Ledger*> found;
    found.clear();
    for (const ItemKey item : items) {
      if (const Ledger* ledger = ledgers_.Find(item))
        __builtin_prefetch(found.emplace_back(ledger));
    }
    std::erase_if(found, [](const Ledger* ledger) { return !ledger->model; });
    for (const Ledger* ledger : found) ledger->model->PrefetchOwn();
    for (const Ledger* ledger : found) ledger->model->PrefetchParts();
  }

  Expectation AddImpression(const Placement& placement) override {
    Ledger& ledger = Open(placement.item);
    const Showing showing = ShowingOf(placement, ledger);
    const double chance = ledger.model->AddImpression(visit_, showing);
    ++ledger.impression_count;
    if (placement.is_chosen) shared_.stream().AddImpression(showing.time, showing.exposure.weight);
    shared_.CountImpression();
    return {ledger.theme, static_cast<float>(chance) / odds_[TasteLevel(placement.standing.taste)],
            showing.exposure.prominence};
  }

  void AddClick(const Placement& placement, Micros time, bool is_timed) override {
    Ledger& ledger = Open(placement.item);
    const Showing showing = ShowingOf(placement, ledger);
    ledger.model->AddClick(visit_, showing);
    if (placement.is_chosen)
      shared_.stream().AddClick(showing.time, time, is_timed, showing.exposure.weight);
    shared_.CountClick();
  }

  void CountClick(ItemKey item) override {
    Ledger& ledger = ledgers_.Of(item);
    ++ledger.click_count;
    ledger.is_saved = false;
  }

  void AddToTotal(ItemKey item, const std::string& type, int count, double value) override {
    Ledger& ledger = ledgers_.Of(item);
    Increase(ledger.events[type], count, value);
    ledger.is_saved = false;
  }

  bool ShiftFactors(ItemKey clicked, const Activity& activity,
                    stored::FactorShift& shift) const override {
    // A trained model folds in what was read by itself.
    return trained_version() == 0 &&
           lede::ShiftFactors(ledgers_, shared_.space(), visit_, clicked, activity, shift);
  }

  void Tick(Micros now, bool thorough) override {
    now_ = now;
    shared_.stream().Update(now, shared_.settings.half_life);
    for (const ItemKey item : ledgers_.DropSurplusModels(now)) NoteChange(item);
    shared_.LevelIfFlooded(ledgers_);
    if (shared_.IsMaturingDue(now)) {
      ledgers_.VisitModelled([&](Ledger& ledger) {
        if (ledger.model->evidence().IsMaturing()) MarkStale(ledger);
      });
    }
    SolveStale(thorough);
    if (!shared_.RefitIfDue(now, thorough, ledgers_)) return;
    NoteEffects();
    changes_.shared = true;
    ledgers_.VisitModelled([&](Ledger& ledger) {
      if (ledger.is_live) MarkStale(ledger);
    });
    SolveStale(thorough);
  }

  bool IsUpToDate() const override { return stale_.empty(); }

  Changes TakeChanges() override { return std::exchange(changes_, {}); }

  ModelSummary Summarise() const override {
    const ClickStream& stream = shared_.stream();
    return {shared_.space(),     shared_.effects(),     shared_.signal_weights(), role_effects_,
            shared_.prospects(), stream.median_delay(), stream.is_stalled()};
  }

  Belief BeliefAbout(ItemKey item, Micros now) const override {
    const Ledger* ledger = ledgers_.Find(item);
    return BeliefFrom(ledger, ledger ? ledger->model.get() : nullptr, now, Doubt::kWorthResolving);
  }

  void AddTotals(ItemKey item, v1::ItemStats& stats) const override {
    const Ledger* ledger = ledgers_.Find(item);
    if (!ledger) return;
    stats.set_impression_count(stats.impression_count() + ledger->impression_count);
    stats.set_click_count(stats.click_count() + ledger->click_count);
    for (const auto& [type, total] : ledger->events)
      Increase((*stats.mutable_events())[type], total.count(), total.value());
  }

  void Describe(ItemKey item, Micros now, v1::ItemStats& stats) const override {
    const Ledger* ledger = ledgers_.Find(item);
    // A copy, since a query is not in the journal and so must change nothing.
    std::optional<ItemModel> model;
    if (ledger && ledger->model) shared_.Solve(*ledger, model.emplace(*ledger->model), now);
    const Belief belief = BeliefFrom(ledger, model ? &*model : nullptr, now, Doubt::kAll);
    const double margin = 1.96 * std::sqrt(belief.variance);
    stats.set_estimated_ctr(Sigmoid(belief.mean));
    stats.set_ctr_low(Sigmoid(belief.mean - margin));
    stats.set_ctr_high(Sigmoid(belief.mean + margin));
  }

  void Save(stored::Module& saved, const LedgerVisitor& visit) override {
    shared_.Save(saved);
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
    ledgers_.Restore(ledger);
    if (ledger.is_stale()) stale_.push_back(ledger.item());
  }

 private:
  // Which variance a belief has. A policy is not told of what the awaited clicks will settle, and
  // of only a part of drift, which will be in doubt again however well it is measured.
  enum class Doubt : uint8_t { kAll, kWorthResolving };

  // The prior stands in for what is null.
  Belief BeliefFrom(const Ledger* ledger, const ItemModel* model, Micros now, Doubt kind) const {
    thread_local Weights prior;
    thread_local Eigen::VectorXf variances;
    const float of_prior_mean = shared_.prior().Fill(ledger ? ledger->content() : Content(), prior);
    const Weights& weights = model ? model->evidence().posterior() : prior;
    variances = weights.variance;
    if (model && kind == Doubt::kWorthResolving) model->evidence().ForeseeVariances(variances);
    const auto width = static_cast<size_t>(weights.mean.size() - 1);
    const Effects& effects = shared_.effects();
    const float unresolved = std::min(variances[0] / prior.variance[0], 1.0F);
    Belief belief{.mean = weights.mean[0] + effects[HourLevel(now)] +
                          effects[AgeLevel(ledger ? now - ledger->dates.birth : 0)],
                  .variance = variances[0] + unresolved * unresolved * of_prior_mean,
                  .weight_means = {weights.mean.data() + 1, width},
                  .weight_variances = {variances.data() + 1, width}};
    if (!model) return belief;
    const float of_drift = model->drift().VarianceAt(now, ledger->dates) *
                           (kind == Doubt::kAll ? 1 : kDriftWorthResolving);
    belief.mean += model->drift().shift;
    belief.variance = std::min(belief.variance + of_drift,
                               std::max(belief.variance, prior.variance[0] + of_prior_mean));
    belief.impressions = static_cast<float>(model->exposure() * model->evidence().matured());
    belief.clicks = static_cast<float>(model->evidence().clicks());
    return belief;
  }

  // An item's ledger, ready to learn.
  Ledger& Open(ItemKey item) {
    Ledger& ledger = ledgers_.Of(item);
    if (!ledger.model) {
      Weights prior;
      shared_.prior().Fill(ledger.content(), prior);
      ledgers_.SetModel(ledger, std::make_unique<ItemModel>(prior, now_));
    }
    ledger.model->Decay(now_, shared_.settings.half_life);
    MarkStale(ledger);
    return ledger;
  }

  Showing ShowingOf(const Placement& placement, const Ledger& ledger) const {
    const Standing& standing = placement.standing;
    // What lede did not choose counts as of its arrival, so that imported history teaches.
    const Micros time = placement.is_chosen ? placement.time : now_;
    Showing showing{.time = placement.time,
                    .levels = {LevelOf(kSlot, static_cast<int64_t>(placement.slot)),
                               AgeLevel(time - ledger.dates.birth), HourLevel(time),
                               LevelOf(kShown, standing.shown), LevelOf(kReadBefore, standing.read),
                               TasteLevel(standing.taste)},
                    .is_settled = !placement.is_chosen,
                    .signals = placement.signals};
    for (const uint8_t level : std::span(showing.levels).subspan(kSlot + 1)) {
      showing.exposure.offset += shared_.effects()[level];
    }
    placement.signals.Visit([&](int signal, float value) {
      showing.exposure.offset += shared_.signal_weights()[signal] * value;
    });
    showing.exposure.prominence = odds_[showing.levels[kSlot]];
    const Micros half_life = shared_.settings.half_life;
    if (now_ - time > half_life / 1024) showing.exposure.weight = Remaining(now_ - time, half_life);
    // Its click may arrive at any other age and hour.
    if (!placement.is_chosen) showing.levels[kAge] = showing.levels[kHourOfDay] = kNoLevel;
    return showing;
  }

  void NoteTrained(const v1::Item& item, Ledger& ledger) {
    if (!trained_) return;
    std::vector<float> vector = trained_->Of(item);
    if (vector == ledger.trained) return;
    changes_.shared |= shared_.trust().Observe(vector);
    ledger.trained = std::move(vector);
    ledger.is_saved = false;
    if (ledger.model) MarkStale(ledger);
  }

  void SolveAll() {
    changes_ = {.all = true};
    ledgers_.VisitModelled([&](Ledger& ledger) { Solve(ledger); });
  }

  void NoteEffects() {
    std::ranges::transform(shared_.effects(), odds_.begin(), [](float x) { return std::exp(x); });
    role_effects_ = std::make_shared<RoleEffects>(shared_.prior().role_effects());
  }

  void MarkStale(Ledger& ledger) {
    if (!std::exchange(ledger.is_stale, true)) stale_.push_back(ledger.item);
    ledger.is_saved = false;
  }

  void SolveStale(bool thorough) {
    std::vector<std::pair<double, ItemKey>> queue;
    for (const ItemKey item : stale_) {
      const ItemModel* model = ledgers_.Of(item).model.get();
      queue.emplace_back(model ? model->evidence().movement() : 0, item);
    }
    const size_t urgent = std::ranges::count_if(
        queue, [](const auto& entry) { return entry.first > kUrgentMovement; });
    const size_t solves =
        thorough ? queue.size()
                 : std::min(queue.size(), std::clamp(urgent, kLeastSolves, kMostSolves));
    const auto rest = queue.begin() + static_cast<ptrdiff_t>(solves);
    std::nth_element(queue.begin(), rest, queue.end(), std::greater());
    std::for_each(queue.begin(), rest, [&](const auto& entry) {
      Ledger& ledger = ledgers_.Of(entry.second);
      if (ledger.model) Solve(ledger);
      ledger.is_stale = ledger.is_saved = false;
    });
    stale_.clear();
    std::for_each(rest, queue.end(), [&](const auto& entry) { stale_.push_back(entry.second); });
  }

  void Solve(Ledger& ledger) {
    shared_.Solve(ledger, *ledger.model, now_);
    ledger.is_saved = false;
    NoteChange(ledger.item);
    Pace();
  }

  void NoteChange(ItemKey item) {
    if (!changes_.all) changes_.items.push_back(item);
    // A module that nobody serves must not gather changes without end.
    if (changes_.items.size() > 4 * ledgers_.size()) changes_ = {.all = true};
  }

  SharedModel shared_;
  Effects odds_ = {};  // e to the power of each effect.
  std::shared_ptr<const RoleEffects> role_effects_;
  std::optional<TrainedItems> trained_;
  Ledgers ledgers_;
  std::vector<ItemKey> stale_;
  Changes changes_ = {.all = true};

  Micros now_ = 0;
  Features visit_;
};

}  // namespace

std::unique_ptr<ClickModel> ClickModel::Create(const stored::Module& saved) {
  return std::make_unique<BayesianClickModel>(saved);
}

}  // namespace lede
