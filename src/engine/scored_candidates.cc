#include "engine/scored_candidates.h"

#include <algorithm>

namespace lede {

namespace {

// Copying a row costs about as much as scoring this many in place.
constexpr size_t kCostOfGathering = 12;

}  // namespace

void ScoredCandidates::Score(const ModuleSnapshot& module, const Eligible& eligible,
                             const Features& features, const v1::RecommendRequest& request,
                             Micros now) {
  module_ = &module;
  eligible_ = &eligible;
  request_ = &request;
  now_ = now;
  is_personalised_ = false;
  is_gathered_ = kCostOfGathering * size() < module.roster.row_count();
  // Columns that do not depend on the reader usually suit the next request too.
  const bool is_same =
      !is_gathered_ && module.serial == serial_ && std::ranges::equal(eligible.masks(), masks_);
  for (Column& column : std::span(columns_).first(is_same ? kBaseVariance : kColumnCount))
    column.is_ready = false;
  serial_ = is_gathered_ ? 0 : module.serial;
  if (is_gathered_) {
    GatherRows();
  } else if (!is_same) {
    masks_.assign(eligible.masks().begin(), eligible.masks().end());
  }

  const FeatureSpace& space = module.model.feature_space;
  prospects = module.model.prospects;
  prospects.slots = request.count();
  tile_features_.Set(features, space);
  prospects.feature_count = std::min(features.last, space.StartOf(kProductBlock)) - features.first;
  float* mean = Room(kMean);
  float* variance = Room(kVariance);
  for (size_t i = 0; i < masks_.size(); ++i) {
    if (masks_[i] == 0) continue;
    const WeightTile& tile = WeightsOf(i);
    tile.Means(tile_features_, mean + i * kTileRows);
    tile.Variances(tile_features_, variance + i * kTileRows);
  }
}

void ScoredCandidates::GatherRows() {
  masks_.assign((size() + kTileRows - 1) / kTileRows, ~RowMask{0});
  if (size() % kTileRows != 0) masks_.back() >>= kTileRows - size() % kTileRows;
  if (gathered_.size() < masks_.size()) gathered_.resize(masks_.size());
  size_t place = 0;
  for (const uint32_t tile : eligible_->tiles()) {
    for (RowMask rows = eligible_->masks()[tile]; rows != 0; rows &= rows - 1, ++place) {
      Gathered& into = gathered_[place / kTileRows];
      into.weights.CopyRow(*module_->weights[tile], std::countr_zero(rows), place % kTileRows);
      into.rows[place % kTileRows] = tile * kTileRows + std::countr_zero(rows);
    }
  }
}

void ScoredCandidates::AddByLabels(TileColumn<uint32_t> RosterTile::*labels,
                                   std::span<const LabelBonus> bonuses, float* values) const {
  const auto& tiles = module_->roster.tiles;
  for (size_t i = 0; !bonuses.empty() && i < masks_.size(); ++i) {
    if (masks_[i] == 0) continue;
    thread_local TileColumn<uint32_t> copies;
    for (int place = 0; is_gathered_ && place < std::countr_one(masks_[i]); ++place) {
      const uint32_t row = gathered_[i].rows[place];
      copies.rows[place] = ((*tiles[row / kTileRows]).*labels).rows[row % kTileRows];
    }
    AddByLabel(is_gathered_ ? copies : (*tiles[i]).*labels, bonuses.data(), bonuses.size(),
               values + i * kTileRows);
  }
}

void ScoredCandidates::Personalise(const Activity& activity) {
  const Effects& effects = module_->model.effects;
  float* mean = Room(kMean);
  is_personalised_ = true;
  standings_.assign(place_count(), 0);
  const auto add = [&](auto item, Standing standing, uint8_t level) {
    const uint32_t* row = module_->roster.rows.Find(item);
    const uint32_t place = row ? PlaceOf(*row) : kNoRow;
    if (place == kNoRow) return;
    standings_[place] |= standing.ToByte();
    mean[place] += effects[level];
  };
  activity.VisitShown(Activity::kShownItems, [&](ShortKey item, int shown) {
    add(item, {.shown = shown}, LevelOf(kShown, shown));
  });
  if (!module_->settings->excludes_reads) {
    for (const ItemKey item : activity.read()) add(item, {.read = true}, LevelOf(kReadBefore, 1));
  }

  tastes_.fill(0);
  std::array<LabelBonus, Activity::kThemes> bonuses;
  size_t count = 0;
  activity.VisitTastes([&](Theme theme, int taste) {
    tastes_[theme] = static_cast<int16_t>(taste);
    bonuses[count++] = {theme, effects[TasteLevel(taste)]};
  });
  AddByLabels(&RosterTile::themes, {bonuses.data(), count}, mean);
}

void ScoredCandidates::AddSignals(std::span<const Findings> findings) {
  if (amounts_.size() < findings.size()) amounts_.resize(findings.size());
  const std::span<const uint32_t> rows = *module_->index.rows;
  for (size_t i = 0; i < findings.size(); ++i) {
    amounts_[i].clear();
    if (findings[i].empty()) continue;
    amounts_[i].resize(place_count());
    float* amounts = amounts_[i].data();
    const auto add = [&](const auto& place_of) {
      findings[i].Visit([=](std::span<const Link> links, float scale, ItemNumber /*seed*/) {
        for (const Link link : links) {
          const uint32_t place = link.item < rows.size() ? place_of(rows[link.item]) : kNoRow;
          if (place != kNoRow) amounts[place] += scale * link.weight;
        }
      });
    };
    // Decided out here, the usual loop has nothing to ask.
    is_gathered_ ? add([this](uint32_t row) { return PlaceOf(row); }) : add(std::identity());
    AddByLabels(&RosterTile::categories, findings[i].by_category, amounts);
    const v1::Signal signal = module_->settings->config.signals(static_cast<int>(i));
    AddDoublings(amounts, module_->model.signal_weights[signal], place_count(), Room(kMean));
  }
}

Standing ScoredCandidates::StandingAt(uint32_t row) const {
  Standing standing = Standing::FromByte(standings_[PlaceOf(row)]);
  standing.taste = tastes_[module_->roster.tiles[row / kTileRows]->themes.rows[row % kTileRows]];
  return standing;
}

float ScoredCandidates::SignalAt(size_t signal, uint32_t row) const {
  return amounts_[signal].empty() ? 0 : Doublings(amounts_[signal][PlaceOf(row)]);
}

float* ScoredCandidates::Room(Name name) {
  std::vector<float>& values = columns_[name].values;
  if (values.size() < place_count()) values.resize(place_count());
  return values.data();
}

template <typename RowsOf>
std::span<const float> ScoredCandidates::Gather(Name name, const RowsOf& rows_of) {
  if (!std::exchange(columns_[name].is_ready, true)) {
    sources_.resize(masks_.size());
    for (size_t tile = 0; tile < sources_.size(); ++tile) sources_[tile] = rows_of(tile);
    KeepRows(sources_.data(), masks_.data(), sources_.size(), Room(name));
  }
  return {columns_[name].values.data(), size()};
}

std::span<const float> ScoredCandidates::Gather(Name name, TileColumn<float> WeightTile::*column) {
  return Gather(name, [&](size_t tile) { return (WeightsOf(tile).*column).rows; });
}

std::span<const float> ScoredCandidates::CloseGaps(Name name) {
  columns_[name].is_ready |= is_gathered_ || eligible_->has_no_gaps();
  return Gather(name, [&](size_t tile) { return &columns_[name].values[tile * kTileRows]; });
}

std::span<const float> ScoredCandidates::BaseMean() {
  return Gather(kBaseMean, &WeightTile::base_mean);
}

std::vector<float> ScoredCandidates::CommonMean() {
  std::vector<float> means(BaseMean().begin(), BaseMean().end());
  const v1::ModuleConfig& config = module_->settings->config;
  for (int i = 0; i < config.signals_size(); ++i) {
    if (config.signals(i) != v1::TRENDING && config.signals(i) != v1::POPULAR) continue;
    for (size_t candidate = 0; candidate < means.size(); ++candidate) {
      means[candidate] += module_->model.signal_weights[config.signals(i)] *
                          SignalAt(i, eligible_->RowAt(candidate));
    }
  }
  return means;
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
    const uint32_t candidate = eligible_->CandidateOf(KeyOfItem(ids[place]));
    if (candidate != kNoRow) order[candidate] = static_cast<float>(place);
  }
  return order;
}

}  // namespace lede
