#pragma once

#include <vector>

#include "catalog/reader_table.h"
#include "engine/adjusted_candidates.h"
#include "engine/reply_cache.h"
#include "engine/scored_candidates.h"
#include "rank/list_plan.h"
#include "retrieve/source.h"

namespace lede {

// One request on its way. Each thread keeps one, so that a request allocates next to nothing.
struct Visit {
  const ModuleSettings& settings() const { return *module->settings; }
  // What many will see must not depend on one of them.
  bool is_personal() const { return !request->no_personalization() && !request->cacheable(); }
  ReaderId reader() const {
    return is_personal() ? ReaderId{request->user_id(), request->session_id()} : ReaderId();
  }

  const v1::RecommendRequest* request = nullptr;
  const Snapshot* snapshot = nullptr;
  const ModuleSnapshot* module = nullptr;
  // As in ServedModule.
  size_t place = 0;
  // Null outside an experiment.
  const Split* split = nullptr;
  uint32_t arm = 0;
  uint64_t unit = 0;
  Micros now = 0;
  std::vector<ItemKey> earlier_pages;

  stored::Reader profile;
  // With the request's recent items, once it is loaded.
  Activity activity;
  bool has_activity = false;
  stored::Record record;
  Features features;

  // The rules in force: the tags that they block, and all but blocks.
  std::vector<Tag> blocked;
  std::vector<const LiveSteer*> steers;
  // In the page's other modules.
  std::span<const ItemKey> on_page;

  std::vector<ItemKey> excluded;
  std::vector<ItemNumber> history;
  // For each of the module's signals.
  std::vector<Findings> findings;
  std::vector<uint32_t> shortlist;
  Eligible eligible;
  ScoredCandidates candidates;
  AdjustedCandidates adjusted;
  ListPlan plan;
  SlateChooser chooser;

  Reply reply;
  // The item in each of the reply's slots, or null if it is no longer eligible.
  std::vector<const Item*> items;
};

}  // namespace lede
