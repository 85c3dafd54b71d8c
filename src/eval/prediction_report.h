#pragma once

#include "eval/report.h"
#include "lede/v1/prediction.pb.h"

namespace lede {

// One sentence on what was tested.
std::string DescribeTest(const v1::PredictionResults& results);

// Has a table for each kind of figure that any method has.
Report PredictionReport(const v1::PredictionResults& results);

}  // namespace lede
