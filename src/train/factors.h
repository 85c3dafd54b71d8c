#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "train/grouped_rows.h"
#include "train/methods.h"
#include "train/vector_table.h"

// What the two solvers of factor models share. A score is the dot product of
//
//   reader:  1     bias  factors  the last item's transition
//   item:    bias  1     factors  factors for transitions
namespace lede {

// What to fit, with nothing left to choose.
struct FactorTask {
  const Dataset& data;
  const TrainOptions& options;
  // Oldest first. Unless order matters, a reader's repeated clicks on an item are one row.
  const GroupedRows& by_reader;
  // Null to leave them out.
  const FeatureTable* reader_features;
  const FeatureTable* item_features;
  Loss loss;
  size_t factors;
  size_t transition_width;

  size_t own_columns() const { return 2 + factors; }
  size_t columns() const { return own_columns() + transition_width; }
  bool has_only_clicks() const { return data.responses == Responses::kClicks; }
  float regularization() const {
    return options.regularization > 0 ? static_cast<float>(options.regularization) : 1;
  }
};

// The readers, or the items.
struct FactorSide {
  FactorSide(size_t rows, size_t columns, size_t column_of_ones, const FeatureTable* table);

  // Adds weight * (intercept + what the row's features predict).
  void AddPrior(uint32_t row, float weight, float* sum) const;
  // Gives each trained row random factors of that deviation.
  void Scatter(size_t end_column, float deviation, Random& random);
  // scale * the sum of weight * vector * vector' over the trained rows. With no weights, each is 1.
  VectorTable Gram(int threads, std::span<const float> weights, float scale) const;

  size_t ones;
  const FeatureTable* features;
  // Those with a row in training, in order.
  std::vector<uint32_t> trained;
  // With their priors included.
  VectorTable vectors;
  // The intercept, and then a row for each feature.
  VectorTable prior;
};

// Those columns of the side's prior.
void WritePrior(const FactorSide& side, size_t begin, size_t end, v1::LinearMap& map);

// How whole-data least squares weighed its terms, against 1 for a click.
struct WholeDataWeights {
  float unseen;
  // For a typical reader.
  float ridge;
  float bias_ridge;
  std::vector<float> items;
};

struct Factors {
  explicit Factors(const FactorTask& task);

  FactorSide readers;
  FactorSide items;
  double mean_value = 0;
  double value_variance = 0;
  // By item, by reader and by item. Each may be empty.
  VectorTable transitions;
  VectorTable commenters;
  VectorTable commenter_sums;
  std::optional<WholeDataWeights> whole_data;
};

// Alternating least squares, for the squared loss, or for classification of impressions.
Factors SolveAlternately(const FactorTask& task);
// Stochastic gradient descent, for every loss, and for commenters and transitions.
Factors SolveByDescent(const FactorTask& task);

// The rule that best gives the trained readers' vectors from their histories alone.
v1::FoldIn FitFoldIn(const FactorTask& task, const Factors& factors);

// Everything but the method's name.
v1::TrainedModel ToModel(const FactorTask& task, const Factors& factors);

}  // namespace lede
