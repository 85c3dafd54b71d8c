#pragma once

#include <array>
#include <future>
#include <memory>

#include "absl/container/flat_hash_map.h"
#include "base/copy_on_write.h"
#include "kernels/simd.h"
#include "retrieve/vector_clusters.h"

namespace lede {

// With more rows than this, a module uses indexes in place of reading them all.
inline constexpr size_t kLargePool = 32'768;

// Finds the rows that score highest for a query. Those set since the clusters were built are all
// read, so a row is found from the moment that it is set. Immutable.
class VectorIndex {
 public:
  bool has_clusters() const { return clusters_ != nullptr; }

  // Appends the best `count` of the recent rows, and about the best `count` of the others.
  void Search(std::span<const float> query, size_t count, size_t effort,
              std::vector<ScoredRow>& found) const;

 private:
  friend class VectorIndexer;

  struct Tile {
    Tile();
    TileColumn<float> biases;  // -infinity where there is no row.
    std::vector<TileColumn<uint32_t>> pairs;
    std::array<uint32_t, kTileRows> rows = {};
  };
  struct Recent {
    bool Touches(uint32_t row) const { return row < touched->size() && (*touched)[row]; }

    CopyOnWrite<std::vector<CopyOnWrite<Tile>>> tiles;
    CopyOnWrite<std::vector<bool>> touched;
  };

  // Since the build under way began, and before that.
  std::array<Recent, 2> recent_;
  std::shared_ptr<const VectorClusters> clusters_;
};

// Keeps a VectorIndex up to date. One thread at a time.
class VectorIndexer {
 public:
  // Forgets all.
  void Reset(size_t width);
  // The same for rows that now have other vectors. The clusters are used until they are replaced.
  void Outdate(size_t width);

  void Set(uint32_t row, float bias, std::span<const float> weights);
  void Remove(uint32_t row);
  bool IsRecent(uint32_t row) const { return places_[0].contains(row) || places_[1].contains(row); }

  // Whether so many rows are recent that it is time to build.
  bool IsOverdue() const;
  bool is_building() const { return build_.valid(); }
  // Makes new clusters from a source that reflects all that has been set: at once, or else on a
  // thread of its own unless that is busy.
  void Build(VectorSource source, bool at_once);

  // Takes in a finished build.
  const VectorIndex& Share();

 private:
  void Drop(uint32_t row, size_t generation);

  VectorIndex index_;
  size_t width_ = 0;
  // Where each recent row is among its tiles.
  std::array<absl::flat_hash_map<uint32_t, uint32_t>, 2> places_;
  std::future<std::shared_ptr<const VectorClusters>> build_;
  bool is_build_wanted_ = false;
  bool is_outdated_ = false;
};

}  // namespace lede
