#pragma once

#include "catalog/item_table.h"
#include "insight/audience.h"
#include "insight/chronicle.h"
#include "insight/forecaster.h"
#include "insight/slices.h"
#include "lede/v1/insights.pb.h"

// Each sets the last `period` against the time before it, and lists only what chance would
// rarely give among so many.
namespace lede::insight {

void ListRises(const Chronicle& reads, Micros period, const Forecaster& forecaster,
               const Audience& audience, const ItemTable& items, Micros now,
               v1::GetTrendsResponse& response);

void ListShifts(const Chronicle& traffic, Micros period, const Breakdowns& breakdowns, Micros now,
                v1::GetTrendsResponse& response);

}  // namespace lede::insight
