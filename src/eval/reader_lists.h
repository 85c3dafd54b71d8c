#pragma once

#include <vector>

#include "eval/list_metrics.h"
#include "eval/predictor.h"

namespace lede {

// The readers that every method makes a list for. In a split by time, each gets theirs at their
// first test positive, from the items live then. Otherwise it is from all items.
class ReaderLists {
 public:
  // Takes a random `most_readers` if there are more. Keeps `holdout`.
  ReaderLists(const Holdout& holdout, size_t most_readers, uint64_t seed);

  size_t size() const { return readers_.size(); }
  // There must be a reader.
  v1::ListMetrics Measure(const Predictor& predictor, size_t length, int threads) const;

 private:
  struct Reader {
    Moment moment;
    Micros time;
    std::vector<uint32_t> taken;
  };

  bool IsOffered(uint32_t item, Micros time) const;
  void FindCandidates(const Reader& reader, std::vector<uint32_t>& candidates) const;

  const Holdout& holdout_;
  std::vector<Reader> readers_;
  std::vector<ListedItem> items_;
  // Those ever offered, shuffled so that ties favour neither old nor new.
  std::vector<uint32_t> order_;
};

}  // namespace lede
