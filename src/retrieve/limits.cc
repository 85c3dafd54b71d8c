#include "retrieve/limits.h"

#include "base/as_span.h"
#include "retrieve/near_copies.h"

namespace lede {
namespace {

// Of all a reader's feeds, topics or producers together, which share them evenly if there are more.
constexpr size_t kMostRows = 20'000;

void AddPosted(std::span<const Tag> tags, const ModuleIndex& index, std::vector<uint32_t>& rows) {
  index.VisitPosted(tags, kMostRows, [&](size_t /*place*/, std::span<const Link> links) {
    for (const Link& link : links) rows.push_back(index.RowOf(link.item));
  });
}

void AddRelevant(const Query& query, std::span<const Findings> findings,
                 std::vector<uint32_t>& rows) {
  for (int i = 0; i < query.config.signals_size(); ++i) {
    if (!IsOfContext(query.config.signals(i))) continue;
    findings[i].Visit([&](std::span<const Link> links, float /*scale*/, ItemNumber /*seed*/) {
      for (const Link& link : links) {
        if (const uint32_t row = query.index.RowOf(link.item); row != kNoRow) rows.push_back(row);
      }
    });
  }
}

}  // namespace

bool IsOfContext(int signal) {
  return signal == v1::CONTEXT_CONTENT || signal == v1::CONTEXT_COVISITS ||
         signal == v1::CONTEXT_NEIGHBOURS;
}

bool RowsWithinLimits(const Query& query, const stored::Choices& choices,
                      std::span<const Findings> findings, std::vector<uint32_t>& rows) {
  rows.clear();
  bool is_limited = false;
  bool by_context = false;
  for (const int limit : query.config.limit_to()) {
    if (limit == v1::ModuleConfig::SUBSCRIPTIONS || limit == v1::ModuleConfig::INTERESTS) {
      const auto& tags =
          limit == v1::ModuleConfig::INTERESTS ? choices.interests() : choices.subscriptions();
      AddPosted(AsSpan(tags), query.index, rows);
      is_limited |= !tags.empty();
    } else if (limit == v1::ModuleConfig::FOLLOWS) {
      AddPosted(AsSpan(choices.follows()), query.index, rows);
      is_limited = true;
    } else if (limit == v1::ModuleConfig::CONTEXT) {
      AddRelevant(query, findings, rows);
      is_limited = by_context = true;
    }
  }
  if (by_context && query.context != kNoItem) {
    std::vector<Link> items(rows.size());
    for (size_t i = 0; i < rows.size(); ++i) items[i].item = query.roster.NumberAt(rows[i]);
    query.library.PrefetchProfiles(items);
    const CopyDetector detector(query.library.At(query.context), query.library.embedding_width);
    std::erase_if(rows, [&](uint32_t row) {
      return detector.IsCopy(query.library.At(query.roster.NumberAt(row)));
    });
  }
  return is_limited;
}

}  // namespace lede
