#include "rank/steering.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/pace.h"
#include "lede/random.h"
#include "retrieve/vector_index.h"

namespace lede {
namespace {

constexpr size_t kNominees = 32;
// A guarantee is paced to be met with this share of its time gone, which leaves room to catch up.
constexpr double kShareOfTime = 0.75;

}  // namespace

LiveSteer::LiveSteer(std::shared_ptr<const Steer> of, const Roster& roster, uint64_t turn)
    : steer(std::move(of)) {
  if (steer->Is(v1::Rule::BOOST)) lift = static_cast<float>(std::log(steer->rule.factor()));
  if (roster.row_count() <= kLargePool || steer->Is(v1::Rule::BLOCK) || steer->Is(v1::Rule::BURY) ||
      lift < 0) {
    return;
  }
  if (const uint32_t* row = roster.rows.Find(steer->item)) nominees.push_back(*row);
  const size_t tiles = roster.tiles.size();
  const size_t first = Random(turn).Below(tiles);
  for (size_t i = 0; steer->tag != 0 && i < tiles && nominees.size() < kNominees; ++i) {
    const size_t tile = (first + i) % tiles;
    for (RowMask rows = steer->RowsIn(*roster.tiles[tile]); rows != 0; rows &= rows - 1)
      nominees.push_back(tile * kTileRows + std::countr_zero(rows));
    Pace();
  }
}

bool LiveSteer::IsOwedAt(Micros now) const {
  const int64_t least = steer->rule.min_impressions();
  if (impressions >= least) return false;
  if (steer->end == kForever) return true;
  const Micros start = std::max(steer->start, ToMicros(steer->rule.update_time()));
  return static_cast<double>(impressions) * kShareOfTime * ToSeconds(steer->end - start) <=
         static_cast<double>(least) * ToSeconds(now - start);
}

void Steering::SetObjective(const google::protobuf::Map<std::string, double>& weights,
                            const Roster& roster) {
  blend.emplace(*worths, weights);
  by_row.resize(roster.row_count() <= kLargePool ? roster.row_count() : 0);
  for (uint32_t row = 0; row < by_row.size(); ++row) {
    by_row[row] = Look(row, roster);
    if (row % kTileRows == 0) Pace();
  }
}

Worth Steering::Look(uint32_t row, const Roster& roster) const {
  const RosterTile& tile = *roster.tiles[row / kTileRows];
  row %= kTileRows;
  return blend->Of(worths->Of(tile.keys[row], tile.categories.rows[row]));
}

}  // namespace lede
