#pragma once

#include <array>

#include "catalog/item_table.h"
#include "retrieve/library.h"

namespace lede {

// Keeps the library in step with the catalog and with events. One thread at a time.
class Librarian {
 public:
  Librarian() { library_.graphs = graphs_.data(); }
  Librarian(const Librarian&) = delete;
  Librarian& operator=(const Librarian&) = delete;

  // These two return whether all profiles are new, so that modules must index their items again.
  bool Configure(Needs needs, size_t embedding_width, const ItemTable& items);
  // While items are few, each adds much to what is known of how rare words are.
  bool ReweighIfDue(const ItemTable& items);
  void UpdateItem(const ItemPtr& item);

  // Someone's first read of an item, or first comment on it. `is_prompted` if lede showed it.
  void AddRead(const Item& item, const stored::Trail& trail, Micros time, bool is_prompted);
  void AddComment(const Item& item, const stored::Trail& trail, Micros time);

  // Makes trends and co-visits as quick to forget as the portal's traffic allows.
  void Tick(Micros now);

  // Moves a reader's lasting profile towards an item, or with a negative weight away from it.
  void Lean(const Item& item, float weight, Micros time, stored::Leanings& leanings) const;

  Needs needs() const { return needs_; }
  const Library& library() const { return library_; }
  // For checkpoints.
  std::span<Graph> graphs() { return graphs_; }
  std::span<Counts> counts() { return library_.counts; }

 private:
  void Reshelve(const ItemTable& items);
  void Shelve(const ItemPtr& item, Vocabulary::Counted counted);
  void CountRead(ItemNumber item, Micros time);
  void Pair(GraphName graph, ItemNumber item, std::span<const Link> earlier, float backwards,
            Micros time);
  float PublicShareOf(uint32_t category, Micros time) const;

  Needs needs_ = 0;
  Library library_;
  std::array<Graph, kGraphCount> graphs_ = {
      Graph(7 * kDay, {400, 64}),    // kCovisits
      Graph(30 * kDay, {8000, 96}),  // kNeighbours
      Graph(7 * kDay, {200, 32}),    // kClusters
      Graph(30 * kDay, {4000, 64}),  // kCoComments
      Graph(kHour, {2000, 128})};    // kPublicInterest: one node, whose links are categories.
  Vocabulary vocabulary_;
  size_t items_when_weighed_ = 0;
};

}  // namespace lede
