#include "engine/scored_candidates.h"

#include <algorithm>

namespace lede {

void ScoredCandidates::Score(const ModuleSnapshot& module, const Eligible& eligible,
                             const stored::Context& context, const v1::RecommendRequest& request,
                             Micros now) {
  module_ = &module;
  eligible_ = &eligible;
  request_ = &request;
  now_ = now;
  // Columns that do not depend on the reader usually suit the next request too.
  const bool is_same = module.serial == serial_ && std::ranges::equal(eligible.masks(), masks_);
  for (Column& column : std::span(columns_).first(is_same ? kBaseVariance : kColumnCount))
    column.is_ready = false;
  serial_ = module.serial;
  masks_.assign(eligible.masks().begin(), eligible.masks().end());

  const FeatureSpace& space = module.model.feature_space;
  space.Encode(context, features_);
  prospects = module.model.prospects;
  prospects.slots = request.count();
  tile_features_.Set(features_, space);
  prospects.feature_count =
      std::min(features_.last, space.StartOf(kProductBlock)) - features_.first;
  float* mean = Room(kMean);
  float* variance = Room(kVariance);
  for (size_t i = 0; i < eligible.masks().size(); ++i) {
    if (eligible.masks()[i] == 0) continue;
    const WeightTile& tile = *module.weights[i];
    tile.Means(tile_features_, mean + i * kTileRows);
    tile.Variances(tile_features_, variance + i * kTileRows);
  }
}

void ScoredCandidates::Personalise(const Activity& activity) {
  const Effects& effects = module_->model.effects;
  const Roster& roster = module_->roster;
  float* mean = Room(kMean);
  standings_.assign(roster.tiles.size() * kTileRows, 0);
  const auto add = [&](auto item, Standing standing, uint8_t level) {
    const auto row = roster.rows->find(item);
    if (row == roster.rows->end()) return;
    standings_[row->second] |= standing.ToByte();
    mean[row->second] += effects[level];
  };
  activity.VisitShown(Activity::kShownItems, [&](ShortKey item, int shown) {
    add(item, {.shown = shown}, LevelOf(kShown, shown));
  });
  for (const ItemKey item : activity.read()) add(item, {.read = true}, LevelOf(kReadBefore, 1));

  tastes_.fill(0);
  std::array<LabelBonus, Activity::kThemes> bonuses;
  size_t count = 0;
  activity.VisitTastes([&](Theme theme, int taste) {
    tastes_[theme] = static_cast<int16_t>(taste);
    bonuses[count++] = {theme, effects[TasteLevel(taste)]};
  });
  for (size_t i = 0; count > 0 && i < roster.tiles.size(); ++i) {
    if (eligible_->masks()[i] == 0) continue;
    AddByLabel(roster.tiles[i]->themes, bonuses.data(), count, mean + i * kTileRows);
  }
}

Standing ScoredCandidates::StandingAt(uint32_t row) const {
  Standing standing = Standing::FromByte(standings_[row]);
  standing.taste = tastes_[module_->roster.tiles[row / kTileRows]->themes.rows[row % kTileRows]];
  return standing;
}

float* ScoredCandidates::Room(Name name) {
  std::vector<float>& values = columns_[name].values;
  const size_t rows = eligible_->masks().size() * kTileRows;
  if (values.size() < rows) values.resize(rows);
  return values.data();
}

template <typename RowsOf>
std::span<const float> ScoredCandidates::Gather(Name name, const RowsOf& rows_of) {
  if (!std::exchange(columns_[name].is_ready, true)) {
    sources_.resize(eligible_->masks().size());
    for (size_t tile = 0; tile < sources_.size(); ++tile) sources_[tile] = rows_of(tile);
    KeepRows(sources_.data(), eligible_->masks().data(), sources_.size(), Room(name));
  }
  return {columns_[name].values.data(), size()};
}

std::span<const float> ScoredCandidates::Gather(Name name, TileColumn<float> WeightTile::*column) {
  return Gather(name, [&](size_t tile) { return ((*module_->weights[tile]).*column).rows; });
}

std::span<const float> ScoredCandidates::CloseGaps(Name name) {
  columns_[name].is_ready |= eligible_->has_no_gaps();
  return Gather(name, [&](size_t tile) { return &columns_[name].values[tile * kTileRows]; });
}

std::span<const float> ScoredCandidates::Mean() { return CloseGaps(kMean); }
std::span<const float> ScoredCandidates::Variance() { return CloseGaps(kVariance); }

std::span<const float> ScoredCandidates::BaseVariance() {
  return Gather(kBaseVariance, &WeightTile::base_variance);
}
std::span<const float> ScoredCandidates::Impressions() {
  return Gather(kImpressions, &WeightTile::impressions);
}
std::span<const float> ScoredCandidates::Clicks() { return Gather(kClicks, &WeightTile::clicks); }
std::span<const float> ScoredCandidates::SecondsLeft() {
  return Gather(kSecondsLeft, &WeightTile::seconds_left);
}
std::span<const float> ScoredCandidates::LifeLeft() {
  return Gather(kLifeLeft, &WeightTile::life_left);
}

std::span<const float> ScoredCandidates::CallerOrder() {
  const std::span<float> order(Room(kCallerOrder), size());
  if (std::exchange(columns_[kCallerOrder].is_ready, true)) return order;
  const auto& ids = request_->candidate_ids();
  for (size_t i = 0; ids.empty() && i < size(); ++i) {
    const uint32_t row = eligible_->RowAt(i);
    const Micros birth = module_->roster.tiles[row / kTileRows]->births[row % kTileRows];
    order[i] = static_cast<float>(ToSeconds(now_ - birth));
  }
  // Backwards, so that an id given twice keeps its first place.
  for (int place = ids.size() - 1; place >= 0; --place) {
    if (const auto candidate = eligible_->CandidateOf(KeyOfItem(ids[place]))) {
      order[*candidate] = static_cast<float>(place);
    }
  }
  return order;
}

}  // namespace lede
