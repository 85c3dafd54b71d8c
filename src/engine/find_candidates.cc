#include "engine/find_candidates.h"

#include <algorithm>

#include "base/as_span.h"
#include "retrieve/limits.h"

namespace lede {
namespace {

// What a large pool's shortlist takes from its index, from each source, from the newest items and
// by chance.
constexpr size_t kFromIndex = 32;
constexpr size_t kFromSource = 32;
constexpr size_t kNewest = 8;
constexpr size_t kByChance = 8;
// A search that leaves too few eligible is made once more, this many times as wide.
constexpr size_t kWidening = 16;

void Exclude(std::span<const ItemKey> items, Visit& visit) {
  visit.excluded.insert(visit.excluded.end(), items.begin(), items.end());
}

void ListExclusions(Visit& visit) {
  Exclude(visit.earlier_pages, visit);
  Exclude(AsSpan(visit.profile.leanings().disliked()), visit);
  if (!visit.settings().config.exclude_read()) return;
  if (!visit.settings().excludes_reads)
    return Exclude(AsSpan(visit.profile.leanings().commented()), visit);
  if (!visit.has_activity) return;
  Exclude(visit.activity.read(), visit);
  // More than a history holds.
  for (const auto& id : visit.request->recent_item_ids()) visit.excluded.push_back(KeyOfItem(id));
}

Query QueryOf(Visit& visit) {
  const Library& library = visit.snapshot->library;
  const stored::Leanings& leanings = visit.profile.leanings();
  const auto read = visit.has_activity ? visit.activity.read() : std::span<const ItemKey>();
  const size_t session_reads = visit.activity.SessionReads(visit.now);
  size_t in_session = 0;
  visit.history.clear();
  for (const ItemKey item : read) library.numbers.Prefetch(item);
  for (size_t i = 0; i < read.size(); ++i) {
    const ItemNumber number = library.NumberOf(read[i]);
    if (number == kNoItem || std::ranges::count(leanings.disliked(), read[i]) > 0) continue;
    visit.history.push_back(number);
    in_session += i < session_reads;
  }
  const std::string& context = visit.request->context_item_id();
  return {library,
          visit.module->roster,
          visit.module->index,
          visit.settings().config,
          leanings,
          visit.history,
          in_session,
          context.empty() ? kNoItem : library.NumberOf(KeyOfItem(context)),
          visit.now};
}

// Returns whether the shortlist now has the module's limits.
bool Search(Visit& visit) {
  const v1::ModuleConfig& config = visit.settings().config;
  if (visit.settings().needs == 0) return false;
  const Query query = QueryOf(visit);
  if (std::ssize(visit.findings) < config.signals_size())
    visit.findings.resize(config.signals_size());
  for (int i = 0; i < config.signals_size(); ++i) {
    visit.findings[i].Clear();
    SourceOf(config.signals(i)).search(query, visit.findings[i]);
  }
  return RowsWithinLimits(query, visit.profile.choices(), visit.findings, visit.shortlist);
}

void Select(Visit& visit, std::optional<std::span<const uint32_t>> among) {
  const stored::Choices& choices = visit.profile.choices();
  visit.eligible.Select(visit.module->roster, *visit.request, visit.now,
                        {visit.excluded, AsSpan(choices.muted()), visit.blocked,
                         visit.reader().user_id, AsSpan(choices.follows())},
                        among);
}

void Nominate(ItemKey item, Visit& visit) {
  if (const uint32_t* row = visit.module->roster.rows.Find(item)) visit.shortlist.push_back(*row);
}

// Whether the module's caps would let a whole list be made of what is eligible.
bool MeetsCaps(const Visit& visit) {
  const auto meets = [&](int cap, Tag Traits::*trait) {
    if (cap == 0) return true;
    absl::flat_hash_map<Tag, int> counts;
    int fitting = 0;
    visit.eligible.Visit([&](uint32_t /*candidate*/, uint32_t row) {
      const Tag value = visit.module->roster.tiles[row / kTileRows]->traits[row % kTileRows].*trait;
      fitting += value == 0 || ++counts[value] <= cap;
    });
    return fitting >= visit.request->count();
  };
  const v1::ListConfig& list = visit.settings().config.list();
  return meets(list.max_per_topic(), &Traits::topic) &&
         meets(list.max_per_source(), &Traits::source);
}

// Returns whether the index has given enough that are eligible.
bool NominateBest(Visit& visit) {
  thread_local std::vector<ScoredRow> found;
  const auto count = static_cast<size_t>(visit.request->count());
  for (const size_t effort : {size_t{1}, kWidening}) {
    found.clear();
    visit.module->best_rows.Search(visit.features.values, effort * std::max(kFromIndex, 2 * count),
                                   effort, found);
    visit.shortlist.clear();
    for (const ScoredRow& each : found) visit.shortlist.push_back(each.row);
    Select(visit, visit.shortlist);
    // Each of the index's two parts may have given its own best, so half may be of little worth.
    const size_t eligible = visit.eligible.size();
    if ((2 * eligible >= 2 * count + found.size() || eligible >= 4 * count) && MeetsCaps(visit))
      return true;
  }
  return false;
}

// What is buried is no part of enough.
bool NominateBestUnburied(Visit& visit) {
  const size_t blocked = visit.blocked.size();
  const size_t excluded = visit.excluded.size();
  for (const LiveSteer* live : visit.steers) {
    if (!live->steer->Is(v1::Rule::BURY)) continue;
    live->steer->tag != 0 ? visit.blocked.push_back(live->steer->tag)
                          : visit.excluded.push_back(live->steer->item);
  }
  const bool has_enough = NominateBest(visit);
  visit.blocked.resize(blocked);
  visit.excluded.resize(excluded);
  return has_enough;
}

void NominateOthers(Visit& visit, Random* random) {
  const ModuleSnapshot& module = *visit.module;
  for (const LiveSteer* live : visit.steers)
    visit.shortlist.insert(visit.shortlist.end(), live->nominees.begin(), live->nominees.end());
  for (int i = 0; i < visit.settings().config.signals_size(); ++i) {
    for (const Link& link : visit.findings[i].Strongest(module.index, kFromSource))
      visit.shortlist.push_back(module.index.RowOf(link.item));
  }
  if (!random) return;
  const std::span<const Arrival> newest = module.roster.NewestAt(visit.now);
  for (size_t i = 0; i < kNewest && !newest.empty(); ++i) {
    // Evenly on a scale of logarithms, so that the very newest is nearly always there.
    visit.shortlist.push_back(
        newest[static_cast<size_t>(std::pow(newest.size(), random->Uniform())) - 1].row);
  }
  for (size_t i = 0; i < kByChance; ++i)
    visit.shortlist.push_back(random->Below(module.roster.row_count()));
}

// Where the request rules out all the nominees of a pin or a guarantee, nominates all that it
// covers. Returns whether it did.
bool NominateMissing(Visit& visit) {
  const size_t before = visit.shortlist.size();
  const Roster& roster = visit.module->roster;
  for (const LiveSteer* live : visit.steers) {
    const Steer& steer = *live->steer;
    if (steer.tag == 0 || !(steer.Is(v1::Rule::PIN) || live->IsOwedAt(visit.now))) continue;
    bool is_there = live->nominees.empty();
    VisitCovered(steer, visit.eligible, [&](uint32_t /*candidate*/) { is_there = true; });
    for (size_t tile = 0; !is_there && tile < roster.tiles.size(); ++tile) {
      for (RowMask rows = steer.RowsIn(*roster.tiles[tile]); rows != 0; rows &= rows - 1)
        visit.shortlist.push_back(tile * kTileRows + std::countr_zero(rows));
    }
  }
  return visit.shortlist.size() > before;
}

}  // namespace

void FindCandidates(Visit& visit, Random* random, std::span<const Reply::Slot> wanted) {
  ListExclusions(visit);
  if (Search(visit)) return Select(visit, visit.shortlist);
  const v1::RecommendRequest& request = *visit.request;
  if (!request.candidate_ids().empty()) {
    visit.shortlist.clear();
    for (const std::string& id : request.candidate_ids()) Nominate(KeyOfItem(id), visit);
    return Select(visit, visit.shortlist);
  }
  if (!visit.module->best_rows.has_clusters() || request.exact() || !NominateBestUnburied(visit))
    return Select(visit, std::nullopt);
  NominateOthers(visit, random);
  for (const Reply::Slot& slot : wanted) Nominate(slot.item, visit);
  Select(visit, visit.shortlist);
  if (NominateMissing(visit)) Select(visit, visit.shortlist);
}

}  // namespace lede
