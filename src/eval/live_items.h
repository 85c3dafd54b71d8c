#pragma once

#include <array>
#include <vector>

#include "eval/holdout.h"

namespace lede {

// The items that are live as a log of clicks goes on: all of them, and by stratum of popularity.
class LiveItems {
 public:
  explicit LiveItems(const Holdout& holdout);

  // Neither may go back.
  void Advance(Micros time, uint32_t known);

  const std::vector<uint32_t>& all() const { return all_; }
  uint8_t StratumOf(uint32_t item) const { return states_[item].stratum; }
  const std::vector<uint32_t>& InStratum(uint8_t stratum) const { return strata_[stratum]; }

 private:
  struct State {
    uint32_t takers = 0;
    uint8_t stratum = 0;
    bool is_live = false;
    uint32_t place_in_all = 0;
    uint32_t place_in_stratum = 0;
  };

  void Insert(uint32_t item, std::vector<uint32_t>& list, uint32_t State::*place);
  void Remove(uint32_t item, std::vector<uint32_t>& list, uint32_t State::*place);

  const Holdout& holdout_;
  std::vector<State> states_;
  // Each birth and death, with its item. The next is last.
  std::vector<std::pair<Micros, uint32_t>> changes_;
  uint32_t known_ = 0;
  std::vector<uint32_t> all_;
  std::array<std::vector<uint32_t>, 256> strata_;
};

}  // namespace lede
