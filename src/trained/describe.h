#pragma once

#include "lede/v1/trained_model.pb.h"

namespace lede {

// Takes a checked model. Leaves out the file's size.
v1::ModelSummary DescribeModel(const v1::TrainedModel& model);

}  // namespace lede
