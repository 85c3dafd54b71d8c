#include "trained/describe.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "trained/columns.h"

namespace lede {
namespace {

void ListColumns(const v1::LinearMap& map, Strings* names) {
  std::vector<std::pair<float, int>> order(map.columns_size());
  for (int i = 0; i < map.weights_size(); ++i) {
    order[i / map.intercept_size()].first -= map.weights(i) * map.weights(i);
  }
  for (int i = 0; i < map.columns_size(); ++i) order[i].second = i;
  std::ranges::sort(order);
  for (const auto& [weight, i] : order) names->Add(ColumnName(map.columns(i)));
}

}  // namespace

v1::ModelSummary DescribeModel(const v1::TrainedModel& model) {
  v1::ModelSummary summary;
  summary.set_method(model.method());
  summary.set_width(model.width());
  summary.set_user_count(model.user_ids_size());
  summary.set_item_count(model.item_ids_size());
  summary.set_scores_are_log_odds(model.scores_are_log_odds());
  summary.set_folds_in(model.has_fold_in());
  ListColumns(model.reader_prior(), summary.mutable_reader_columns());
  ListColumns(model.item_prior(), summary.mutable_item_columns());
  *summary.mutable_segments() = model.segments().names();
  return summary;
}

}  // namespace lede
