#pragma once

#include <span>
#include <vector>

#include "lede/v1/config.pb.h"
#include "retrieve/module_index.h"

// A source finds candidates for a request, and gives each an amount. The Doublings of that amount
// are the item's signal, so an amount of 1 should mean a weak match.
namespace lede {

// All that a source may look at.
struct Query {
  const Library& library;
  const Roster& roster;
  const ModuleIndex& index;
  const v1::ModuleConfig& config;
  const stored::Leanings& leanings;
  // What the reader has read and not disliked, newest first, and how many of those in this session.
  std::span<const ItemNumber> history;
  size_t in_session;
  ItemNumber context;
  Micros now;
};

// An item to search from, and how much it counts.
using Seed = Link;

// Those of the items that the library has, up to `limit`, each counting `decay` times the one
// before.
std::vector<Seed> SeedsOf(std::span<const ItemNumber> items, size_t limit, float decay);
std::vector<Seed> SeedsOf(std::span<const ItemKey> items, const Library& library, size_t limit,
                          float decay);

// What a source has found. An item's amounts add up, and it need not be eligible. Reusable.
class Findings {
 public:
  void Clear();

  // Each link adds its weight times `scale`, on account of `seed`, which may be kNoItem. The links
  // must last as long as the request.
  void AddShared(std::span<const Link> links, float scale, ItemNumber seed) {
    if (!links.empty()) runs_.push_back({links.data(), 0, links.size(), scale, seed});
  }
  // The same for the links from `first` on of those that the source has put in own().
  void AddOwn(size_t first, float scale, ItemNumber seed) {
    if (first < own_.size()) runs_.push_back({nullptr, first, own_.size() - first, scale, seed});
  }
  std::vector<Link>& own() { return own_; }

  // Calls visit(links, scale, seed).
  void Visit(const auto& visit) const {
    for (const Run& run : runs_) {
      visit(std::span((run.shared ? run.shared : own_.data()) + run.first, run.size), run.scale,
            run.seed);
    }
  }
  bool empty() const { return runs_.empty() && by_category.empty(); }

  // Up to `count` of the roster's items with the highest amounts, in no order.
  std::vector<Link> Strongest(const ModuleIndex& index, size_t count) const;
  // The seed that adds most to an item, or kNoItem.
  ItemNumber SeedOf(ItemNumber item) const;

  // Amounts for every item of a category.
  std::vector<LabelBonus> by_category;

 private:
  struct Run {
    const Link* shared;
    size_t first;
    size_t size;
    float scale;
    ItemNumber seed;
  };

  std::vector<Run> runs_;
  std::vector<Link> own_;
};

struct Source {
  void (*search)(const Query&, Findings&);
  Needs needs;
  // Whether it also needs whichever content the module compares.
  bool uses_content;
  // What an explanation says: alone, and before the title of a seed if it can have one.
  const char* reason;
  const char* reason_with_seed = nullptr;
};

// Takes a valid signal.
const Source& SourceOf(v1::Signal signal);

}  // namespace lede
