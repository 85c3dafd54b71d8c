#pragma once

#include "catalog/item_table.h"
#include "insight/chronicle.h"
#include "insight/slices.h"
#include "lede/v1/insights.pb.h"

namespace lede::insight {

// Answers a valid request.
void DescribeTraffic(const v1::GetTrafficRequest& request, const Window& window,
                     const Breakdowns& breakdowns, const ItemTable& items, Micros now,
                     v1::GetTrafficResponse& response);

}  // namespace lede::insight
