#pragma once

#include <array>
#include <vector>

#include "learn/snapshot.h"
#include "lede/policy.h"
#include "retrieve/eligible.h"

namespace lede {

// One request's eligible items as a policy sees them. Reusable.
class ScoredCandidates final : public Candidates {
 public:
  // Scores the candidates for one visit. The arguments must outlive the use of the columns.
  void Score(const ModuleSnapshot& module, const Eligible& eligible, const stored::Context& context,
             const v1::RecommendRequest& request, Micros now);

  // Adds the effects of the reader's past. Call it before any column is read.
  void Personalise(const Activity& activity);
  // As of the last Personalise.
  Standing StandingAt(uint32_t row) const;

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
    kImpressions,
    kClicks,
    kSecondsLeft,
    kLifeLeft,
    kColumnCount
  };

  float* Room(Name name);
  // Readies a column from rows_of(tile), which points to a value for each row.
  template <typename RowsOf>
  std::span<const float> Gather(Name name, const RowsOf& rows_of);
  std::span<const float> Gather(Name name, TileColumn<float> WeightTile::*column);
  std::span<const float> CloseGaps(Name name);

  const ModuleSnapshot* module_ = nullptr;
  const Eligible* eligible_ = nullptr;
  const v1::RecommendRequest* request_ = nullptr;
  Micros now_ = 0;
  // Of the last request.
  uint64_t serial_ = 0;
  std::vector<RowMask> masks_;
  Features features_;
  TileFeatures tile_features_;
  // Until they are ready, the mean and the variance have a value for each row.
  std::array<Column, kColumnCount> columns_;
  std::vector<const float*> sources_;
  // The reader's standing, without the taste, by row; and their taste by theme.
  std::vector<uint8_t> standings_;
  std::array<int16_t, 256> tastes_ = {};
};

}  // namespace lede
