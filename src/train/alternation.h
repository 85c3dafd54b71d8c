#pragma once

#include <span>
#include <vector>

#include "train/factors.h"
#include "train/prior_fit.h"

// The parts of SolveAlternately, which solves each side in turn with the other held still.
namespace lede {

struct Side {
  // Of the rows of each trained vector.
  float MeanCount() const {
    return static_cast<float>(rows.file().size()) / static_cast<float>(side.trained.size());
  }

  FactorSide& side;
  const FactorSide& other;
  const GroupedRows& rows;
  GroupedRows::Key key;
  GroupedRows::Key other_key;
};

// One thread's room for solving one vector after another.
struct alignas(64) Workbench {
  // Finds the other side's vector for each row, and the rows' present scores.
  void Gather(const Side& turn, std::span<const Row> rows);
  // Once all but the first two members are filled in.
  void Solve(Vectors gram, size_t width, int steps, float* vector) const;

  std::vector<const float*> others;
  std::vector<float> scores;
  // As in Quadratic.
  std::vector<float> slopes;
  std::vector<float> curvatures;
  alignas(64) float ridge[kMaxVectorWidth] = {};
  float pull[kMaxVectorWidth] = {};
  float freedom[kMaxVectorWidth] = {};
};

// For a log of clicks alone: least squares over every pair of a reader and an item, clicked or not,
// in time that goes by the clicks (after Hu, Koren and Volinsky).
void FitWholeData(const FactorTask& task, const Side& readers, const Side& items, Factors& factors);

// For ratings or impressions: variational Bayes, which also learns how far vectors stray from their
// priors (after Agarwal and Chen, and Lim and Teh).
void FitObserved(const FactorTask& task, const Side& readers, const Side& items, Factors& factors);

}  // namespace lede
