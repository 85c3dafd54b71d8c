#include "learn/belief_tiles.h"

#include "base/pace.h"

namespace lede {
namespace {

constexpr size_t kRowsPerTurn = 8192;
// The index is built again after this long, or once the model rests on this much more.
constexpr Micros kIndexLife = 10 * kMinute;
constexpr double kGrowthToIndex = 1.3;

VectorSource SourceOf(const ModuleSnapshot& snapshot) {
  const auto read = [roster = snapshot.roster.tiles, weights = snapshot.weights,
                     width = snapshot.model.feature_space.width()](uint32_t row, float* vector) {
    if ((roster[row / kTileRows]->occupied >> row % kTileRows & 1) == 0) return false;
    const WeightTile& tile = *weights[row / kTileRows];
    vector[0] = tile.base_mean.rows[row % kTileRows];
    for (size_t i = 0; i < width; ++i)
      vector[1 + i] = UnpackPair(tile.mean_pairs[i / 2].rows[row % kTileRows])[i % 2];
    return true;
  };
  return {snapshot.roster.row_count(), read};
}

}  // namespace

void BeliefTiles::Clear() {
  tiles_.clear();
  rows_to_refresh_ = 0;
  is_indexed_ = false;
}

void BeliefTiles::Remove(uint32_t row) {
  if (is_indexed_) index_.Remove(row);
}

void BeliefTiles::Share(ClickModel& model, Micros now, bool builds_at_once,
                        ModuleSnapshot& snapshot) {
  const size_t rows = snapshot.roster.row_count();
  const bool is_large = rows > kLargePool;
  tiles_.resize(snapshot.roster.tiles.size());
  const ClickModel::Changes changes = model.TakeChanges();
  if (changes.all && is_indexed_) index_.Outdate(snapshot.model.feature_space.width());
  const Micros period = 10 * kSecond + std::min(static_cast<Micros>(rows) * kMillisecond, kMinute);
  if (changes.all || changes.shared || std::abs(now - refresh_time_) >= period) {
    refresh_time_ = now;
    rows_to_refresh_ = rows;
  }
  const size_t refreshed =
      is_large && !changes.all ? std::min(rows_to_refresh_, kRowsPerTurn) : rows_to_refresh_;
  Refresh(model, snapshot, now, refreshed);
  for (size_t i = 0; refreshed < rows && i < changes.items.size(); ++i) {
    if (const uint32_t* row = snapshot.roster.rows.Find(changes.items[i]))
      Update(*row, true, model, snapshot, now);
  }
  snapshot.weights.reserve(tiles_.size());
  for (const auto& tile : tiles_) snapshot.weights.push_back(tile.Share());

  if (is_large) BuildIfDue(snapshot, now, builds_at_once);
  const VectorIndex& index = index_.Share();
  if (is_indexed_) snapshot.best_rows = index;
}

void BeliefTiles::Refresh(const ClickModel& model, const ModuleSnapshot& snapshot, Micros now,
                          size_t rows) {
  const double impressions = snapshot.model.prospects.impressions;
  for (size_t i = 0; i < rows; ++i) {
    if (++next_row_ >= snapshot.roster.row_count()) {
      next_row_ = 0;
      impressions_when_refreshed_ = std::exchange(impressions_at_start_of_round_, impressions);
    }
    if (snapshot.roster.tiles[next_row_ / kTileRows]->items[next_row_ % kTileRows])
      Update(next_row_, false, model, snapshot, now);
  }
  rows_to_refresh_ -= rows;
  if (rows_to_refresh_ == 0) impressions_when_refreshed_ = impressions;
}

void BeliefTiles::Update(uint32_t row, bool is_news, const ClickModel& model,
                         const ModuleSnapshot& snapshot, Micros now) {
  const RosterTile& listed = *snapshot.roster.tiles[row / kTileRows];
  WeightTile& tile = tiles_[row / kTileRows].Edit();
  const size_t place = row % kTileRows;
  const Belief belief = model.BeliefAbout(listed.keys[place], now);
  tile.Set(place, belief, snapshot.model.feature_space);
  if (is_indexed_ && (is_news || index_.IsRecent(row)))
    index_.Set(row, belief.mean, belief.weight_means);
  const Micros birth = listed.births[place];
  const Micros age = birth == 0 ? 0 : std::max<Micros>(now - birth, 0);
  const Micros left = listed.live_until[place] == kForever || now == 0
                          ? std::max(age, kDay)
                          : std::max<Micros>(listed.live_until[place] - std::max(now, birth), 1);
  tile.seconds_left.rows[place] = static_cast<float>(ToSeconds(left));
  tile.life_left.rows[place] = static_cast<float>(ToSeconds(left) / ToSeconds(left + age));
  Pace();
}

void BeliefTiles::BuildIfDue(const ModuleSnapshot& snapshot, Micros now, bool at_once) {
  const bool is_first = !std::exchange(is_indexed_, true);
  if (is_first) index_.Reset(snapshot.model.feature_space.width());
  if (index_.is_building() && !is_first) return;
  if (!is_first && !index_.IsOverdue() && std::abs(now - build_time_) < kIndexLife &&
      impressions_when_refreshed_ <= kGrowthToIndex * impressions_when_built_) {
    return;
  }
  build_time_ = now;
  impressions_when_built_ = impressions_when_refreshed_;
  // Without the first, a daemon that has just started would scan the pool for every request.
  index_.Build(SourceOf(snapshot), at_once || is_first);
}

}  // namespace lede
