#include "retrieve/vector_index.h"

#include <unistd.h>

#include <algorithm>
#include <limits>

#include "kernels/top.h"

namespace lede {
namespace {

constexpr float kAbsent = -std::numeric_limits<float>::infinity();

}  // namespace

VectorIndex::Tile::Tile() { std::ranges::fill(biases.rows, kAbsent); }

void VectorIndex::Search(std::span<const float> query, size_t count, size_t effort,
                         std::vector<ScoredRow>& found) const {
  thread_local std::vector<const Tile*> tiles;
  thread_local std::vector<float> padded;
  thread_local std::vector<float> scores;
  thread_local std::vector<uint32_t> best;
  tiles.clear();
  for (const Recent& recent : recent_) {
    for (const auto& tile : *recent.tiles) tiles.push_back(&*tile);
  }
  padded.assign(query.begin(), query.end());
  padded.push_back(0);
  scores.resize(tiles.size() * kTileRows);
  for (size_t i = 0; i < tiles.size(); ++i)
    DotTile(tiles[i]->biases, tiles[i]->pairs, padded.data(), &scores[i * kTileRows]);
  SelectTop(scores, count, best);
  for (const uint32_t place : best) {
    if (scores[place] > kAbsent)
      found.push_back({tiles[place / kTileRows]->rows[place % kTileRows], scores[place]});
  }
  if (!clusters_) return;
  const auto is_current = [&](uint32_t row) {
    return !recent_[0].Touches(row) && !recent_[1].Touches(row);
  };
  clusters_->Search(query, count, effort, is_current, found);
}

void VectorIndexer::Reset(size_t width) {
  Outdate(width);
  index_.clusters_ = nullptr;
  is_outdated_ = false;
}

void VectorIndexer::Outdate(size_t width) {
  index_.recent_ = {};
  width_ = width;
  places_ = {};
  is_build_wanted_ = false;
  is_outdated_ = true;
}

void VectorIndexer::Set(uint32_t row, float bias, std::span<const float> weights) {
  Remove(row);
  const uint32_t place = places_[0].try_emplace(row, places_[0].size()).first->second;
  auto& tiles = index_.recent_[0].tiles.Edit();
  if (place / kTileRows == tiles.size()) tiles.emplace_back();
  VectorIndex::Tile& tile = tiles[place / kTileRows].Edit();
  tile.rows[place % kTileRows] = row;
  tile.biases.rows[place % kTileRows] = bias;
  PackRow(weights, place % kTileRows, tile.pairs);
}

void VectorIndexer::Remove(uint32_t row) {
  Drop(row, 0);
  Drop(row, 1);
  if (index_.recent_[0].Touches(row)) return;
  std::vector<bool>& touched = index_.recent_[0].touched.Edit();
  if (row >= touched.size()) touched.resize(row + 1);
  touched[row] = true;
}

void VectorIndexer::Drop(uint32_t row, size_t generation) {
  const auto place = places_[generation].find(row);
  if (place == places_[generation].end()) return;
  auto& tiles = index_.recent_[generation].tiles.Edit();
  tiles[place->second / kTileRows].Edit().biases.rows[place->second % kTileRows] = kAbsent;
}

bool VectorIndexer::IsOverdue() const {
  return is_outdated_ || places_[0].size() > (index_.clusters_ ? kLargePool / 2 : kLargePool);
}

void VectorIndexer::Build(VectorSource source, bool at_once) {
  if (is_building() && !at_once) return;
  index_.recent_[1] = std::exchange(index_.recent_[0], {});
  places_[1] = std::exchange(places_[0], {});
  is_build_wanted_ = true;
  is_outdated_ = false;
  build_ = std::async(std::launch::async, [source = std::move(source), width = width_] {
    std::ignore = nice(10);  // On Linux, of this thread alone.
    return VectorClusters::Build(source, width);
  });
  if (at_once) build_.wait();
}

const VectorIndex& VectorIndexer::Share() {
  if (!is_building() || build_.wait_for(std::chrono::seconds(0)) != std::future_status::ready)
    return index_;
  std::shared_ptr<const VectorClusters> clusters = std::exchange(build_, {}).get();
  if (!is_build_wanted_) return index_;
  index_.clusters_ = std::move(clusters);
  index_.recent_[1] = {};
  places_[1] = {};
  return index_;
}

}  // namespace lede
