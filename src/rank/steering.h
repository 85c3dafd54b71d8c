#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "rank/headline_tests.h"
#include "rank/steer.h"
#include "rank/worths.h"

namespace lede {

// A rule or a quota as it stands in one module.
struct LiveSteer {
  LiveSteer(std::shared_ptr<const Steer> of, const Roster& roster, uint64_t turn);

  // Whether a guarantee of a number of impressions is behind its pace.
  bool IsOwedAt(Micros now) const;

  std::shared_ptr<const Steer> steer;
  // In log-odds: a boost's factor, or the price of a share.
  float lift = 0;
  int64_t impressions = 0;
  // In a large pool, some of its rows for the shortlist: other ones at each `turn`.
  std::vector<uint32_t> nominees;
};

// All that requests need to steer one module's lists. Immutable once shared.
struct Steering {
  void SetObjective(const google::protobuf::Map<std::string, double>& weights,
                    const Roster& roster);
  Worth WorthAt(uint32_t row, const Roster& roster) const {
    return row < by_row.size() ? by_row[row] : Look(row, roster);
  }

  // Those that have not ended.
  std::vector<LiveSteer> steers;
  VariantShares variant_shares;

  std::shared_ptr<const Worths> worths;
  // None to rank by clicks.
  std::optional<Blend> blend;
  // How far to go from clicks, at 0, to the blend, at 1.
  float reach = 1;
  // Spares a search, except in a large pool.
  std::vector<Worth> by_row;

 private:
  Worth Look(uint32_t row, const Roster& roster) const;
};

}  // namespace lede
