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
  static constexpr size_t kMaxPostings = 2000;

  // Up to `limit` items that have the key: those that lede heard of last, in that order.
  std::span<const Link> Posted(uint64_t key, size_t limit = kMaxPostings) const {
    const auto* list = postings.Find(key);
    return list ? std::span(**list).last(std::min(limit, (*list)->size()))
                : std::span<const Link>();
  }
  uint32_t RowOf(ItemNumber item) const { return item < rows->size() ? (*rows)[item] : kNoRow; }

  SharedMap<absl::flat_hash_map<uint64_t, CopyOnWrite<std::vector<Link>>>, 256> postings;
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
