// Sources that find items by who else read them, or commented on them.

#include <cmath>

#include "base/as_span.h"
#include "retrieve/source.h"

namespace lede {
namespace {

// The amount of an item that everyone goes on to.
constexpr float kScale = 300;
// Added to a node's total, so that a few readers count for little.
constexpr float kDoubt = 4;
constexpr size_t kLinksRead = 240;
constexpr size_t kSeedsPerHop = 4;
constexpr float kKeptPerHop = 0.3F;
// More than one reader can give.
constexpr float kLeastCovisits = 1.2F;

enum class Measure : uint8_t { kShare, kCosine, kRatio, kOddsRatio };

Measure MeasureOf(const v1::ModuleConfig& config) {
  if (config.popularity_correction() == v1::ModuleConfig::RATIO) return Measure::kRatio;
  return config.popularity_correction() == v1::ModuleConfig::ODDS_RATIO ? Measure::kOddsRatio
                                                                        : Measure::kShare;
}

// Goes from items to those linked with them.
class Walk {
 public:
  Walk(const Query& query, GraphName graph, CountName counts, Measure measure, Findings& findings)
      : graph_(query.library.graphs[graph]),
        counts_(query.library.counts[counts]),
        one_(1 / counts_.UnitAt(query.now)),
        now_(query.now),
        measure_(measure),
        findings_(findings) {}

  // Adds the links of `from` that have a count of at least `least`, on account of `seed`.
  void Step(Seed from, ItemNumber seed, size_t limit, float least = 0) {
    std::vector<Link>& links = findings_.own();
    const size_t first = links.size();
    const float total = graph_.Read(from.item, now_, limit, links) + kDoubt;
    while (links.size() > first && links.back().weight < least) links.pop_back();
    if (measure_ != Measure::kShare) {
      const float of_origin = ShareOf(from.item);
      for (Link& link : std::span(links).subspan(first))
        link.weight = Correct(link, total, of_origin);
    }
    findings_.AddOwn(first, from.weight * (measure_ == Measure::kShare ? kScale / total : 1), seed);
  }

  // The seeds share one unit of weight.
  void StepFromAll(std::span<const Seed> seeds, bool are_items = true) {
    if (seeds.empty()) return;
    graph_.Prefetch(seeds, kLinksRead / seeds.size());
    float sum = 0;
    for (const Seed& seed : seeds) sum += seed.weight;
    for (const Seed& seed : seeds)
      Step({seed.item, seed.weight / std::max(sum, 1.0F)}, are_items ? seed.item : kNoItem,
           kLinksRead / seeds.size());
  }

 private:
  float ShareOf(ItemNumber item) const {
    return (counts_.WeightOf(item) + one_) / (counts_.total_weight() + 20 * one_);
  }

  float Correct(Link link, float total, float of_origin) const {
    const float anywhere = ShareOf(link.item);
    if (measure_ == Measure::kCosine)
      return kScale * link.weight / total * std::sqrt(of_origin / anywhere);
    if (measure_ == Measure::kRatio) return link.weight / total / anywhere;
    return link.weight / (total - link.weight) * (1 - anywhere) / anywhere;
  }

  const Graph& graph_;
  const Counts& counts_;
  float one_;
  Micros now_;
  Measure measure_;
  Findings& findings_;
};

}  // namespace

void FindCovisits(const Query& query, Findings& findings) {
  std::vector<Seed> seeds = SeedsOf(query.history, 5, 0.3F);
  for (size_t i = query.in_session; i < seeds.size(); ++i) seeds[i].weight *= 0.3F;
  Walk walk(query, kCovisits, kDailyReads, MeasureOf(query.config), findings);
  walk.StepFromAll(seeds);
  // Each further hop starts from the likeliest items of the one before.
  struct Start {
    Seed from;
    ItemNumber seed;
  };
  std::vector<Start> starts;
  size_t runs_done = 0;
  for (int hop = 1; hop < query.config.covisit_hops(); ++hop) {
    starts.clear();
    size_t run = 0;
    findings.Visit([&](std::span<const Link> links, float scale, ItemNumber seed) {
      if (run++ < runs_done) return;
      for (const Link& link : links.first(std::min(links.size(), kSeedsPerHop))) {
        starts.push_back(
            {{link.item, kKeptPerHop * std::min(scale * link.weight / kScale, 1.0F)}, seed});
      }
    });
    runs_done = run;
    std::ranges::sort(starts, std::greater(), [](const Start& start) { return start.from.weight; });
    for (const Start& start : std::span(starts).first(std::min(starts.size(), kSeedsPerHop))) {
      walk.Step(start.from, start.seed, 16);
    }
  }
}

void FindContextCovisits(const Query& query, Findings& findings) {
  Walk(query, kCovisits, kDailyReads, MeasureOf(query.config), findings)
      .Step({query.context, 1}, query.context, kLinksRead, kLeastCovisits);
}

void FindContextNeighbours(const Query& query, Findings& findings) {
  Walk(query, kNeighbours, kDailyReads, MeasureOf(query.config), findings)
      .Step({query.context, 1}, query.context, 32, kLeastCovisits);
}

void FindItemNeighbours(const Query& query, Findings& findings) {
  Walk(query, kNeighbours, kDailyReads, Measure::kCosine, findings)
      .StepFromAll(SeedsOf(query.history, 20, 0.9F));
}

void FindCoCommenters(const Query& query, Findings& findings) {
  Walk(query, kCoComments, kComments, Measure::kCosine, findings)
      .StepFromAll(SeedsOf(AsSpan(query.leanings.commented()), query.library, 20, 0.9F));
}

void FindUserNeighbours(const Query& query, Findings& findings) {
  if (query.history.empty()) return;
  std::vector<Seed> clusters;
  for (const uint32_t cluster : ClustersOf(query.history)) clusters.push_back({cluster, 1});
  Walk(query, kClusters, kDailyReads, Measure::kShare, findings)
      .StepFromAll(clusters, /*are_items=*/false);
}

}  // namespace lede
