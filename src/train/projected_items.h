#pragma once

#include "train/residuals.h"

namespace lede {

// With a fixed vector for each reader, whose numbers are about uncorrelated, gives the model each
// item's bias and vector, and a prior that predicts those of new items.
void AddProjectedItems(const Dataset& data, const Residuals& residuals, const RowMatrix& readers,
                       v1::TrainedModel& model);

}  // namespace lede
