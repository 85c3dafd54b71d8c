#include "retrieve/module_index.h"

#include "base/as_span.h"
#include "base/prefetch.h"
#include "catalog/tags.h"
#include "retrieve/embedding.h"

namespace lede {

namespace {

constexpr size_t kMaxPostings = 2000;

}  // namespace

void ModuleIndex::VisitPosted(std::span<const uint64_t> keys, size_t limit,
                              absl::FunctionRef<void(size_t, std::span<const Link>)> visit) const {
  // Each pass fetches what the next one reads.
  thread_local std::vector<std::pair<size_t, const std::vector<Link>*>> lists;
  lists.clear();
  for (const uint64_t key : keys) postings.Prefetch(key);
  for (size_t i = 0; i < keys.size(); ++i) {
    if (const auto* list = postings.Find(keys[i]))
      __builtin_prefetch(lists.emplace_back(i, &**list).second);
  }
  size_t total = 0;
  for (const auto& [place, list] : lists) total += list->size();
  // Short lists first, so that long ones get what those leave.
  if (total > limit)
    std::ranges::sort(lists, {}, [](const auto& entry) { return entry.second->size(); });
  const auto for_each_share = [&](const auto& use) {
    for (size_t i = 0, room = limit; i < lists.size(); ++i) {
      const std::span<const Link> all = *lists[i].second;
      const size_t size =
          total > limit ? std::min(all.size(), room / (lists.size() - i)) : all.size();
      room -= size;
      use(lists[i].first, all.last(size));
    }
  };
  for_each_share([](size_t /*place*/, std::span<const Link> links) {
    Prefetch(links.first(std::min<size_t>(links.size(), 64)));
  });
  for_each_share(visit);
}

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
    if (list.size() == kMaxPostings + kSlack) list.erase(list.begin(), list.begin() + kSlack);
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
    const auto* posted = index_.postings.Find(key);
    if (!posted || !std::ranges::binary_search(**posted, item, {}, &Link::item)) return;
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
