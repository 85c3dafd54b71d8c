#include "train/alternation.h"

namespace lede {

void Workbench::Gather(const Side& turn, std::span<const Row> rows) {
  others.resize(rows.size());
  for (std::vector<float>* values : {&scores, &slopes, &curvatures}) values->resize(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) others[i] = turn.other.vectors[rows[i].*turn.other_key];
  DotEach(others, turn.side.vectors[rows[0].*turn.key], turn.side.vectors.width(), scores.data());
}

void Workbench::Solve(Vectors gram, size_t width, int steps, float* vector) const {
  Descend({width, gram, ridge, pull, others, slopes.data(), curvatures.data(), freedom}, steps,
          vector);
}

Factors SolveAlternately(const FactorTask& task) {
  Factors factors(task);
  const GroupedRows by_item(task.by_reader.file(), {}, &Row::item, task.data.items.size(), {});
  const Side readers{factors.readers, factors.items, task.by_reader, &Row::reader, &Row::item};
  const Side items{factors.items, factors.readers, by_item, &Row::item, &Row::reader};
  for (FactorSide* side : {&factors.readers, &factors.items}) {
    for (const uint32_t row : side->trained) side->vectors[row][side->ones] = 1;
  }
  (task.has_only_clicks() ? FitWholeData : FitObserved)(task, readers, items, factors);
  return factors;
}

}  // namespace lede
