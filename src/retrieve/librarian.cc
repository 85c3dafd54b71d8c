#include "retrieve/librarian.h"

#include "base/as_span.h"
#include "base/pace.h"
#include "catalog/leanings.h"
#include "catalog/tags.h"
#include "retrieve/embedding.h"

namespace lede {
namespace {

constexpr Needs kNeedsProfiles = kNeedsWords | kNeedsTags;
// This many items tell well enough how rare a word is.
constexpr size_t kItemsToWeigh = 8000;
// How many earlier items a new one is paired with.
constexpr int kSessionReach = 4;
constexpr int kHistoryReach = 20;
// Pairs that lede's own lists brought about would otherwise feed on themselves.
constexpr float kPromptedWeight = 0.5F;
// Or else one read in a rare category would outweigh all others.
constexpr float kLeastPublicShare = 0.02F;

std::vector<Link> LinksTo(const stored::Trail& trail, int reach, float weight) {
  std::vector<Link> links(std::min(reach, trail.items_size()));
  for (size_t i = 0; i < links.size(); ++i) links[i] = {trail.items(static_cast<int>(i)), weight};
  return links;
}

void AddTerms(std::span<const Term> terms, float weight, stored::Leanings::Weights& weights) {
  std::vector<Leaning> added;
  added.reserve(terms.size());
  for (const Term& term : terms) added.push_back({term.key, weight * term.weight});
  AddLeanings(added, weights);
}

}  // namespace

bool Librarian::Configure(Needs needs, size_t embedding_width, const ItemTable& items) {
  const Needs before = std::exchange(needs_, needs);
  if (std::exchange(library_.embedding_width, embedding_width) == embedding_width &&
      (before == 0) == (needs == 0) &&
      ((before & kNeedsProfiles) == 0) == ((needs & kNeedsProfiles) == 0)) {
    return false;
  }
  Reshelve(items);
  return true;
}

bool Librarian::ReweighIfDue(const ItemTable& items) {
  if (items_when_weighed_ >= kItemsToWeigh ||
      4 * vocabulary_.item_count() <= 5 * items_when_weighed_)
    return false;
  Reshelve(items);
  return true;
}

void Librarian::Reshelve(const ItemTable& items) {
  library_.numbers = {};
  library_.shelves = {};
  vocabulary_ = {};
  items_when_weighed_ = 0;
  if (needs_ == 0) return;
  size_t counted = 0;
  items.VisitAfter("", [&](const ItemPtr& item) {
    if (needs_ & kNeedsProfiles) vocabulary_.Profile(item->fields(), Vocabulary::Counted::kNo);
    Pace();
    return ++counted < kItemsToWeigh;
  });
  size_t shelved = 0;
  items.VisitAfter("", [&](const ItemPtr& item) {
    Shelve(item, ++shelved <= counted ? Vocabulary::Counted::kYes : Vocabulary::Counted::kNo);
    return true;
  });
  items_when_weighed_ = vocabulary_.item_count();
}

void Librarian::UpdateItem(const ItemPtr& item) {
  if (needs_ != 0) Shelve(item, Vocabulary::Counted::kNo);
}

void Librarian::Shelve(const ItemPtr& item, Vocabulary::Counted counted) {
  auto& shelves = library_.shelves.Edit();
  const size_t shelf = item->number() / Library::kShelfSize;
  if (shelf >= shelves.size()) shelves.resize(shelf + 1);
  Library::Entry& entry = shelves[shelf].Edit()[item->number() % Library::kShelfSize];
  if (item->stored.deleted()) {
    entry = {};
    library_.numbers.Erase(item->key);
    return;
  }
  if (!entry.item) library_.numbers.Edit(item->key) = item->number();
  if ((needs_ & kNeedsProfiles) &&
      !(entry.item && HaveSameContent(entry.item->fields(), item->fields()))) {
    entry.profile = std::make_shared<ContentProfile>(vocabulary_.Profile(item->fields(), counted));
  }
  entry.item = item;
  Pace();
}

void Librarian::AddRead(const Item& item, const stored::Trail& trail, Micros time,
                        bool is_prompted) {
  const ItemNumber number = item.number();
  const float weight = is_prompted ? kPromptedWeight : 1;
  CountRead(number, time);
  if (const Link category{CategoryOf(item.fields()), 1};
      (needs_ & kNeedsCategories) && category.item != 0) {
    graphs_[kPublicInterest].Add(0, {&category, 1}, time);
  }
  if (trail.items().empty()) return;
  if (needs_ & kNeedsCovisits) {
    std::vector<Link> earlier =
        LinksTo(trail, std::min(static_cast<int>(trail.in_session()), kSessionReach), weight);
    for (size_t i = 0; i < earlier.size(); ++i) earlier[i].weight /= static_cast<float>(1 + 2 * i);
    // What was read next says more of what will be than what was read before.
    Pair(kCovisits, number, earlier, 0.3F, time);
  }
  if (needs_ & kNeedsNeighbours)
    Pair(kNeighbours, number, LinksTo(trail, kHistoryReach, weight), 1, time);
  if (needs_ & kNeedsClusters) {
    const Link link{number, weight};
    for (const uint32_t cluster : ClustersOf(AsSpan(trail.items())))
      graphs_[kClusters].Add(cluster, {&link, 1}, time);
  }
}

void Librarian::AddComment(const Item& item, const stored::Trail& trail, Micros time) {
  CountRead(item.number(), time);
  if ((needs_ & kNeedsComments) == 0) return;
  library_.counts[kComments].Add(item.number(), time);
  Pair(kCoComments, item.number(), LinksTo(trail, kHistoryReach, 1), 1, time);
}

void Librarian::CountRead(ItemNumber item, Micros time) {
  if ((needs_ & kNeedsReadCounts) == 0) return;
  for (const CountName name : {kRecentReads, kDailyReads}) library_.counts[name].Add(item, time);
}

void Librarian::Tick(Micros now) {
  const auto time_for = [&](double reads, Micros least, Micros most) {
    return static_cast<Micros>(kSecond *
                               std::clamp(library_.counts[kDailyReads].SecondsFor(reads, now),
                                          ToSeconds(least), ToSeconds(most)));
  };
  library_.counts[kRecentReads].SetHalfLife(time_for(300, 2 * kMinute, kHour), now);
  const Micros half_life = time_for(8000, kHour, 7 * kDay);
  graphs_[kCovisits].set_half_life(half_life);
  graphs_[kClusters].set_half_life(std::min(4 * half_life, 7 * kDay));
}

void Librarian::Pair(GraphName graph, ItemNumber item, std::span<const Link> earlier,
                     float backwards, Micros time) {
  if (earlier.empty()) return;
  graphs_[graph].Prefetch(earlier, SIZE_MAX);
  std::vector<Link> back(earlier.begin(), earlier.end());
  for (Link& link : back) {
    const Link forward{item, link.weight};
    graphs_[graph].Add(link.item, {&forward, 1}, time);
    link.weight *= backwards;
  }
  graphs_[graph].Add(item, back, time);
}

float Librarian::PublicShareOf(uint32_t category, Micros time) const {
  std::vector<Link> categories;
  const float total = graphs_[kPublicInterest].Read(0, time, SIZE_MAX, categories);
  const auto own = std::ranges::find(categories, category, &Link::item);
  return std::max(((own == categories.end() ? 0 : own->weight) + 1) / (total + 10),
                  kLeastPublicShare);
}

void Librarian::Lean(const Item& item, float weight, Micros time,
                     stored::Leanings& leanings) const {
  if (library_.NumberOf(item.key) == kNoItem) return;
  const v1::Item& fields = item.fields();
  const ContentProfile* profile = library_.At(item.number()).profile.get();
  Age(leanings, time);
  if (needs_ & kNeedsWords) AddTerms(profile->words, weight, *leanings.mutable_words());
  if (needs_ & kNeedsTags) AddTerms(profile->tags, weight, *leanings.mutable_tags());
  if (needs_ & kNeedsEmbeddings)
    AddEmbedding(DirectionOf(AsSpan(fields.embedding()), library_.embedding_width), weight,
                 leanings);
  if (const uint32_t category = CategoryOf(fields); (needs_ & kNeedsCategories) && category != 0) {
    const Leaning surprise{category, weight / PublicShareOf(category, time)};
    AddLeanings({&surprise, 1}, *leanings.mutable_categories());
    leanings.set_reads(leanings.reads() + std::max(weight, 0.0F));
  }
  if ((needs_ & kNeedsProducers) && !fields.producer_id().empty()) {
    const Leaning tie{ProducerTag(fields.producer_id()), weight};
    AddLeanings({&tie, 1}, *leanings.mutable_ties());
  }
}

}  // namespace lede
