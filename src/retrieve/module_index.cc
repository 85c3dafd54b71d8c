#include "retrieve/module_index.h"

#include "base/as_span.h"
#include "catalog/tags.h"
#include "retrieve/embedding.h"

namespace lede {

void ModuleIndexer::Reset(Needs needs, size_t embedding_width) {
  needs_ = needs;
  embedding_width_ = embedding_width;
  index_ = {};
  entries_.clear();
  embeddings_.Reset(embedding_width);
}

void ModuleIndexer::VisitKeys(const Library::Entry& entry,
                              absl::FunctionRef<void(uint64_t, float)> visit) const {
  const v1::Item& fields = entry.item->fields();
  if (needs_ & kNeedsWords) {
    for (const Term& term : entry.profile->words) visit(KeyOfTerm(term.key, false), term.weight);
  }
  if (needs_ & kNeedsTags) {
    for (const Term& term : entry.profile->tags) visit(KeyOfTerm(term.key, true), term.weight);
  }
  if ((needs_ & kNeedsProducers) && !fields.producer_id().empty())
    visit(ProducerTag(fields.producer_id()), 1);
  if (needs_ & kNeedsFeeds) {
    if (!fields.source().empty()) visit(SourceTag(fields.source()), 1);
    for (const std::string& pool : fields.pools()) visit(PoolTag(pool), 1);
  }
  if (needs_ & kNeedsTopics) {
    for (const std::string& topic : fields.topics())
      VisitTopicPath(topic, [&](Tag tag) { visit(tag, 1); });
  }
}

void ModuleIndexer::Set(uint32_t row, ItemNumber item, const Library& library) {
  if (needs_ == 0) return;
  Remove(row);
  if (row >= entries_.size()) entries_.resize(row + 1);
  entries_[row] = library.At(item);
  std::vector<uint32_t>& rows = index_.rows.Edit();
  if (item >= rows.size()) rows.resize(item + 1, kNoRow);
  rows[item] = row;
  VisitKeys(entries_[row], [&](uint64_t key, float weight) {
    std::vector<Link>& list = index_.postings.Edit(key).Edit();
    const auto place = std::ranges::lower_bound(list, item, {}, &Link::item);
    if (place == list.end() || place->item != item) list.insert(place, {item, weight});
    // Many at a time, since each costs a move of the whole list.
    constexpr ptrdiff_t kSlack = 64;
    if (list.size() == ModuleIndex::kMaxPostings + kSlack)
      list.erase(list.begin(), list.begin() + kSlack);
  });
  if ((needs_ & kNeedsEmbeddings) == 0) return;
  const std::vector<float> direction =
      DirectionOf(AsSpan(entries_[row].item->fields().embedding()), embedding_width_);
  if (!direction.empty()) embeddings_.Set(row, 0, direction);
}

void ModuleIndexer::Remove(uint32_t row) {
  if (row >= entries_.size() || !entries_[row].item) return;
  const ItemNumber item = entries_[row].item->number();
  index_.rows.Edit()[item] = kNoRow;
  VisitKeys(std::exchange(entries_[row], {}), [&](uint64_t key, float /*weight*/) {
    if (!std::ranges::binary_search(index_.Posted(key, SIZE_MAX), item, {}, &Link::item)) return;
    std::vector<Link>& list = index_.postings.Edit(key).Edit();
    list.erase(std::ranges::lower_bound(list, item, {}, &Link::item));
    if (list.empty()) index_.postings.Erase(key);
  });
  if (needs_ & kNeedsEmbeddings) embeddings_.Remove(row);
}

ModuleIndex ModuleIndexer::Share(const Roster& roster, bool builds_at_once) {
  if ((needs_ & kNeedsEmbeddings) && embeddings_.IsOverdue()) {
    const auto read = [tiles = roster.tiles, width = embedding_width_](uint32_t row,
                                                                       float* vector) {
      const ItemPtr& item = tiles[row / kTileRows]->items[row % kTileRows];
      if (!item) return false;
      vector[0] = 0;
      return std::ranges::copy(DirectionOf(AsSpan(item->fields().embedding()), width), vector + 1)
                 .out != vector + 1;
    };
    embeddings_.Build({roster.row_count(), read}, builds_at_once);
  }
  ModuleIndex shared = index_;
  shared.embeddings = embeddings_.Share();
  return shared;
}

}  // namespace lede
