// Sources that find what is read now, and what is new, for all readers alike.

#include "retrieve/source.h"

namespace lede {
namespace {

void FindLeaders(const Counts& counts, Micros now, Findings& findings) {
  // The amount of an item that has all the reads, and the reads before shares are believed.
  constexpr float kScale = 300;
  constexpr float kDoubt = 50;
  const float unit = counts.UnitAt(now);
  findings.AddShared(counts.leaders(), kScale * unit / (unit * counts.total_weight() + kDoubt),
                     kNoItem);
}

}  // namespace

void FindTrending(const Query& query, Findings& findings) {
  FindLeaders(query.library.counts[kRecentReads], query.now, findings);
}

void FindPopular(const Query& query, Findings& findings) {
  FindLeaders(query.library.counts[kDailyReads], query.now, findings);
}

// By rank, which means the same on a slow portal as on a fast one.
void FindRecent(const Query& query, Findings& findings) {
  constexpr size_t kMostFound = 100;
  std::vector<Link>& found = findings.own();
  for (const Arrival& arrival : query.roster.NewestAt(query.now)) {
    if (found.size() == kMostFound) break;
    found.push_back({query.roster.NumberAt(arrival.row), 1 / static_cast<float>(2 + found.size())});
  }
  findings.AddOwn(0, 20, kNoItem);
}

}  // namespace lede
