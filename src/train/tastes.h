#pragma once

#include <vector>

#include "train/methods.h"
#include "train/reader_columns.h"
#include "train/residuals.h"

// What readers' features say of which items they take, by reduced-rank regression.
namespace lede {

// Counts a trainer's passes over the data, for its progress.
class PassCounter {
 public:
  PassCounter(const TrainOptions& options, int most) : options_(options), most_(most) {}

  void Count(const std::string& figure = "") { options_.progress({++passes_, most_, figure}); }

 private:
  const TrainOptions& options_;
  int most_;
  int passes_ = 0;
};

// The directions among the columns, each of about unit variance, that explain most of the
// residuals.
Directions PredictiveDirections(const Dataset& data, const ReaderColumns& columns,
                                const Residuals& residuals, Eigen::Index count, double tolerance,
                                const TrainOptions& options, PassCounter& passes);

// Each reader's responses, summed up in a few numbers. Three quarters of the readers chose how, and
// the rest are there to check what is found among those.
struct Tastes {
  // A reader with an id, or some of the rows of anonymous readers who look alike.
  struct Unit {
    uint32_t reader;
    bool is_check;
    float rows = 0;
  };

  std::vector<Unit> units;
  // For each unit, the sum over its rows, centred.
  RowMatrix sums;
  // How many of these numbers the features predict for the checking readers too.
  Eigen::Index predictable = 0;
};

// Takes up to kMaxDirectionPasses. With too few rows, there are no units.
Tastes FindTastes(const Dataset& data, const RowFilter& filter, const TrainOptions& options,
                  PassCounter& passes);

}  // namespace lede
