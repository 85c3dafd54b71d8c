#pragma once

#include <array>
#include <vector>

#include "learn/snapshot.h"
#include "lede/policy.h"
#include "retrieve/eligible.h"
#include "retrieve/source.h"

namespace lede {

// One request's eligible items as a policy sees them. Reusable.
class ScoredCandidates final : public Candidates {
 public:
  // Scores the candidates for one visit. The arguments must outlive the use of the columns.
  void Score(const ModuleSnapshot& module, const Eligible& eligible, const Features& features,
             const v1::RecommendRequest& request, Micros now);

  // Each adds to the means, and must be called before any column is read.
  void Personalise(const Activity& activity);
  // Takes the findings of each of the module's signals.
  void AddSignals(std::span<const Findings> findings);

  // What those two made of a candidate's row. `signal` is a place in the module's list.
  bool is_personalised() const { return is_personalised_; }
  Standing StandingAt(uint32_t row) const;
  float SignalAt(size_t signal, uint32_t row) const;

  // The mean for a reader of whom nothing is known, with no signals.
  std::span<const float> BaseMean();
  // The same with the signals of popularity, which are alike for all readers.
  std::vector<float> CommonMean();
  size_t size() const override { return eligible_->size(); }
  std::span<const float> Mean() override;
  std::span<const float> Variance() override;
  std::span<const float> BaseVariance() override;
  std::span<const float> Impressions() override;
  std::span<const float> Clicks() override;
  std::span<const float> SecondsLeft() override;
  std::span<const float> LifeLeft() override;
  std::span<const float> CallerOrder() override;

 private:
  // A value for each candidate, once it is ready.
  struct Column {
    std::vector<float> values;
    bool is_ready = false;
  };
  enum Name : uint8_t {
    kMean,
    kVariance,
    kCallerOrder,
    // From here on they are the same for every reader.
    kBaseVariance,
    kBaseMean,
    kImpressions,
    kClicks,
    kSecondsLeft,
    kLifeLeft,
    kColumnCount
  };

  // Scoring works on tiles: the module's own or, for a few scattered candidates, copies of their
  // rows side by side. A place is a row of those.
  void GatherRows();
  uint32_t PlaceOf(uint32_t row) const { return is_gathered_ ? eligible_->CandidateAt(row) : row; }
  size_t place_count() const { return masks_.size() * kTileRows; }
  const WeightTile& WeightsOf(size_t tile) const {
    return is_gathered_ ? gathered_[tile].weights : *module_->weights[tile];
  }
  void AddByLabels(TileColumn<uint32_t> RosterTile::*labels, std::span<const LabelBonus> bonuses,
                   float* values) const;

  float* Room(Name name);
  // Readies a column from rows_of(tile), which points to a value for each place.
  template <typename RowsOf>
  std::span<const float> Gather(Name name, const RowsOf& rows_of);
  std::span<const float> Gather(Name name, TileColumn<float> WeightTile::*column);
  std::span<const float> CloseGaps(Name name);

  const ModuleSnapshot* module_ = nullptr;
  const Eligible* eligible_ = nullptr;
  const v1::RecommendRequest* request_ = nullptr;
  Micros now_ = 0;
  // Of the module that the columns are from, or 0 if they are gathered.
  uint64_t serial_ = 0;
  std::vector<RowMask> masks_;
  struct Gathered {
    WeightTile weights;
    std::array<uint32_t, kTileRows> rows;
  };
  bool is_gathered_ = false;
  std::vector<Gathered> gathered_;
  TileFeatures tile_features_;
  // Until they are ready, the mean and the variance have a value for each place.
  std::array<Column, kColumnCount> columns_;
  std::vector<const float*> sources_;
  // By place, for each signal.
  std::vector<std::vector<float>> amounts_;
  bool is_personalised_ = false;
  // The reader's standing, without the taste, by place; and their taste by theme.
  std::vector<uint8_t> standings_;
  std::array<int16_t, 256> tastes_ = {};
};

}  // namespace lede
