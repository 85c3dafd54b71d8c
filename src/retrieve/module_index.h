#pragma once

#include <span>
#include <vector>

#include "retrieve/library.h"
#include "retrieve/roster.h"
#include "retrieve/vector_index.h"

namespace lede {

// Terms and tags are keys of one inverted index. A tag is a term in two ways, with two weights.
inline uint64_t KeyOfTerm(uint32_t term, bool among_tags) {
  return term | static_cast<uint64_t>(among_tags) << 32;
}

// The ways into one module's roster that its signals and limits need. Cheap to copy.
struct ModuleIndex {
  // Calls visit(place among the keys, items that have it). If there are over `limit` in all, the
  // keys share that evenly, and each keeps the items that lede heard of last.
  void VisitPosted(std::span<const uint64_t> keys, size_t limit,
                   absl::FunctionRef<void(size_t, std::span<const Link>)> visit) const;
  uint32_t RowOf(ItemNumber item) const { return item < rows->size() ? (*rows)[item] : kNoRow; }

  SharedMap<absl::flat_hash_map<uint64_t, CopyOnWrite<std::vector<Link>>>, 1024> postings;
  CopyOnWrite<std::vector<uint32_t>> rows;
  VectorIndex embeddings;
};

// Keeps a ModuleIndex in step with a roster. One thread at a time.
class ModuleIndexer {
 public:
  // Forgets all rows.
  void Reset(Needs needs, size_t embedding_width);

  // Puts an item that the library has in a row.
  void Set(uint32_t row, ItemNumber item, const Library& library);
  void Remove(uint32_t row);

  bool is_building() const { return embeddings_.is_building(); }
  ModuleIndex Share(const Roster& roster, bool builds_at_once);

 private:
  // Calls visit(key, weight).
  void VisitKeys(const Library::Entry& entry, absl::FunctionRef<void(uint64_t, float)> visit) const;

  Needs needs_ = 0;
  size_t embedding_width_ = 0;
  ModuleIndex index_;
  VectorIndexer embeddings_;
  // What each row was indexed by.
  std::vector<Library::Entry> entries_;
};

}  // namespace lede
