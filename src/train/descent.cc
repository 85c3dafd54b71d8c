#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_format.h"
#include "train/held_back.h"
#include "train/losses.h"
#include "train/parts.h"
#include "train/prior_fit.h"

namespace lede {
namespace {

constexpr int kMostPasses = 60;
constexpr int kPatience = 8;
constexpr int kPassesOnFewRows = 10;
// What a held-back row is ranked against.
constexpr int kRivals = 30;

// One thread's way through readers' rows.
class Walker {
 public:
  Walker(const FactorTask& task, const ItemLives& lives, Parts& parts, const HeldBack* held_back)
      : task_(task),
        lives_(lives),
        parts_(parts),
        held_back_(held_back),
        last_reader_(task.data.items.size(), Parts::kNobody) {}

  void Walk(std::span<const Row> rows, int pass) {
    Random random(task_.options.seed + pass, rows[0].reader);
    rows_ = rows;
    steps_.clear();
    uint32_t last_item = Parts::kNobody;
    for (const Row& row : rows) {
      last_reader_[row.item] = row.reader;
      steps_.emplace_back(&row, last_item);
      std::swap(steps_.back(), steps_[random.Below(steps_.size())]);
      if (row.value > 0) last_item = row.item;
    }
    for (const auto& [row, before] : steps_) {
      parts_.BlendReader(row->reader, before, reader_);
      const float score = Score(row->item, *row, item_);
      IsHeldBack(*row) ? Judge(*row, score) : Learn(*row, score, random);
    }
  }

  // Of the held-back rows since it was last reset. Higher is better.
  double merit = 0;
  double judged = 0;

 private:
  bool IsHeldBack(const Row& row) const { return held_back_ && held_back_->Has(row); }

  float Score(uint32_t item, const Row& row, Blend& blend) {
    parts_.BlendItem(item, row.reader, row.time, blend);
    return Dot(blend.sum, reader_.sum, parts_.width());
  }

  // An item that the reader liked less, if a few draws find one.
  std::optional<uint32_t> DrawRival(const Row& row, Random& random) const {
    const bool goes_by_time = task_.options.commenters || task_.transition_width > 0;
    for (int tries = 0; tries < 4; ++tries) {
      if (task_.has_only_clicks()) {
        const uint32_t item =
            goes_by_time ? lives_.DrawLive(row.time, random) : lives_.Draw(random);
        if (last_reader_[item] != row.reader) return item;
      } else if (const Row& other = rows_[random.Below(rows_.size())];
                 other.value < row.value && !IsHeldBack(other)) {
        return other.item;
      }
    }
    return std::nullopt;
  }

  bool NeedsRivals() const { return task_.has_only_clicks() || IsPairwise(task_.loss); }

  void Learn(const Row& row, float score, Random& random) {
    float slope = SlopeOf(task_.loss, score, row.value);
    alignas(64) float direction[kMaxVectorWidth];
    std::fill_n(direction, parts_.width(), 0);
    if (NeedsRivals()) {
      const std::optional<uint32_t> rival = DrawRival(row, random);
      if (!rival) return;
      const float rival_score = Score(*rival, row, rival_);
      if (IsPairwise(task_.loss)) slope = SlopeOf(task_.loss, score - rival_score, 1);
      const float rival_slope =
          IsPairwise(task_.loss) ? -slope : SlopeOf(task_.loss, rival_score, 0);
      parts_.Push(rival_, reader_.sum, rival_slope);
      AddScaled(rival_.sum, rival_slope, parts_.width(), direction);
    }
    parts_.Push(item_, reader_.sum, slope);
    AddScaled(item_.sum, slope, parts_.width(), direction);
    parts_.Push(reader_, direction, 1);
  }

  void Judge(const Row& row, float score) {
    ++judged;
    if (!NeedsRivals()) {
      merit -= task_.loss == Loss::kSquared ? std::pow(row.value - score, 2)
                                            : std::log1p(std::exp(row.value > 0 ? -score : score));
      return;
    }
    // The same rivals in every pass.
    Random random(row.number);
    int rank = 1;
    for (int i = 0; i < kRivals; ++i) {
      const std::optional<uint32_t> rival = DrawRival(row, random);
      if (rival && Score(*rival, row, rival_) >= score) ++rank;
    }
    merit += 1 / std::log2(1 + rank);
  }

  Blend reader_;
  Blend item_;
  Blend rival_;
  const FactorTask& task_;
  const ItemLives& lives_;
  Parts& parts_;
  const HeldBack* held_back_;
  std::span<const Row> rows_;
  // Each row with the item read before it.
  std::vector<std::pair<const Row*, uint32_t>> steps_;
  // By item, which tells the present reader's items at a glance.
  std::vector<uint32_t> last_reader_;
};

// Calls go_on(pass, mean merit of the held-back rows) after each pass.
Factors RunPasses(const FactorTask& task, const HeldBack* held_back,
                  absl::FunctionRef<bool(int, double)> go_on) {
  Factors start(task);
  const ItemLives lives(task, start.items.trained);
  Parts parts(task, lives, std::move(start));
  std::vector<Walker> walkers(task.options.threads, Walker(task, lives, parts, held_back));
  Random shuffle(task.options.seed);
  for (int pass = 1;; ++pass) {
    task.by_reader.ForEach(
        task.options.threads,
        [&](int thread, std::span<const Row> rows) { walkers[thread].Walk(rows, pass); }, &shuffle);
    double merit = 0;
    double judged = 0;
    for (Walker& walker : walkers) {
      merit += std::exchange(walker.merit, 0);
      judged += std::exchange(walker.judged, 0);
    }
    if (!go_on(pass, merit / std::max(judged, 1.0))) return std::move(parts).Finish();
  }
}

// In a trial run, the pass after which held-back rows fared best.
int ChoosePasses(const FactorTask& task) {
  const HeldBack held_back(task);
  if (held_back.is_too_small()) return kPassesOnFewRows;
  int best_pass = 0;
  double best_merit = -HUGE_VAL;
  RunPasses(task, &held_back, [&](int pass, double merit) {
    task.options.progress(
        {pass, kMostPasses, absl::StrFormat("trial, held-back score %.4g", merit)});
    if (merit > best_merit) best_pass = pass;
    best_merit = std::max(best_merit, merit);
    return pass < std::min(kMostPasses, best_pass + kPatience + best_pass / 4);
  });
  return std::max(best_pass, 2);
}

}  // namespace

Factors SolveByDescent(const FactorTask& task) {
  const int passes = task.options.passes > 0 ? task.options.passes : ChoosePasses(task);
  Factors factors = RunPasses(task, nullptr, [&](int pass, double) {
    task.options.progress({pass, passes});
    return pass < passes;
  });
  PriorFit(factors.readers).Improve();
  return factors;
}

}  // namespace lede
