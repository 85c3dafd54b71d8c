#pragma once

#include <cstdint>
#include <vector>

#include "train/factors.h"

namespace lede {

// The slice of pairs that a trial run does not learn from, and is judged by.
class HeldBack {
 public:
  explicit HeldBack(const FactorTask& task);

  // It would tell nothing but noise.
  bool is_too_small() const { return is_too_small_; }
  bool Has(const Row& row) const {
    return Random(uint64_t{row.reader} << 32 | row.item).Uniform() < share_;
  }

 private:
  double share_;
  bool is_too_small_;
};

// Ranks each held-back click among the most popular items that its reader did not click.
class HeldBackLists {
 public:
  HeldBackLists(const FactorTask& task, const HeldBack& held_back, const GroupedRows& by_item);

  // At 20, with each reader counting alike.
  double Ndcg(const Factors& factors) const;

 private:
  struct List {
    uint32_t reader;
    std::vector<uint32_t> wanted;
    // Places in rivals_.
    std::vector<uint32_t> clicked;
  };

  int threads_;
  std::vector<uint32_t> rivals_;
  std::vector<List> lists_;
};

}  // namespace lede
