#include "engine/scored_candidates.h"

#include <bit>

namespace lede {

void ScoredCandidates::Score(const ModuleSnapshot& module, const Eligible& eligible,
                             const stored::Context& context, const v1::RecommendRequest& request,
                             Micros now) {
  module_ = &module;
  eligible_ = &eligible;
  request_ = &request;
  now_ = now;
  for (auto* column : {&impressions_, &clicks_, &seconds_left_, &caller_order_}) column->clear();
  if (mean_.size() < size() + kTileRows) {
    mean_.resize(size() + kTileRows);
    variance_.resize(size() + kTileRows);
  }

  module.feature_space.Encode(context, features_);
  size_t scored = 0;
  for (size_t i = 0; i < eligible.masks().size(); ++i) {
    RowMask rows = eligible.masks()[i];
    if (rows == 0) continue;
    const WeightTile& tile = *module.weights[i];
    float* mean = &mean_[scored];
    float* variance = &variance_[scored];
    ScoreTile(tile.intercept_mean, tile.intercept_variance, tile.weights.data() + features_.first,
              features_.values.data() + features_.first, features_.last - features_.first, mean,
              variance);
    // Closes the gaps. The rows before the first gap are in place already.
    size_t kept = std::countr_one(rows);
    for (rows &= rows + 1; rows != 0; rows &= rows - 1, ++kept) {
      mean[kept] = mean[std::countr_zero(rows)];
      variance[kept] = variance[std::countr_zero(rows)];
    }
    scored += kept;
  }
}

template <typename Value>
std::span<const float> ScoredCandidates::Column(std::vector<float>& column, const Value& value) {
  if (!column.empty()) return column;
  for (size_t tile = 0; tile < eligible_->masks().size(); ++tile) {
    for (RowMask rows = eligible_->masks()[tile]; rows != 0; rows &= rows - 1) {
      column.push_back(static_cast<float>(value(tile, std::countr_zero(rows))));
    }
  }
  return column;
}

std::span<const float> ScoredCandidates::Impressions() {
  return Column(impressions_, [&](size_t tile, size_t row) {
    return module_->weights[tile]->impressions.rows[row];
  });
}

std::span<const float> ScoredCandidates::Clicks() {
  return Column(clicks_,
                [&](size_t tile, size_t row) { return module_->weights[tile]->clicks.rows[row]; });
}

std::span<const float> ScoredCandidates::SecondsLeft() {
  return Column(seconds_left_, [&](size_t tile, size_t row) {
    return ToSeconds(module_->roster.tiles[tile]->live_until[row] - now_);
  });
}

std::span<const float> ScoredCandidates::CallerOrder() {
  const auto& ids = request_->candidate_ids();
  if (ids.empty()) {
    return Column(caller_order_, [&](size_t tile, size_t row) {
      return ToSeconds(now_ - module_->roster.tiles[tile]->items[row]->birth_time());
    });
  }
  if (!caller_order_.empty()) return caller_order_;
  caller_order_.resize(size());
  // Backwards, so that an id given twice keeps its first place.
  for (int place = ids.size() - 1; place >= 0; --place) {
    if (const auto candidate = eligible_->CandidateOf(KeyOfItem(ids[place]))) {
      caller_order_[*candidate] = static_cast<float>(place);
    }
  }
  return caller_order_;
}

}  // namespace lede
