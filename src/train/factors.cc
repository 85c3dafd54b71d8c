#include "train/factors.h"

#include <algorithm>
#include <cmath>

#include "train/parallel.h"

namespace lede {
namespace {

using Floats = google::protobuf::RepeatedField<float>;

constexpr int kSampleReaders = 1024;

void Append(const float* vector, size_t begin, size_t end, Floats* matrix) {
  matrix->Add(vector + begin, vector + end);
}

void WriteReaders(const FactorTask& task, const Factors& factors, v1::TrainedModel& model) {
  const FactorSide& readers = factors.readers;
  for (const uint32_t reader : readers.trained) {
    if (!task.options.keep_users || task.data.reader_ids[reader].empty()) continue;
    model.add_user_ids(task.data.reader_ids[reader]);
    Append(readers.vectors[reader], 1, task.own_columns(), model.mutable_user_vectors());
    if (factors.commenters.empty()) continue;
    Append(factors.commenters[reader], 0, task.columns(), model.mutable_commenter_vectors());
  }
  WritePrior(readers, 1, task.own_columns(), *model.mutable_reader_prior());
  Random random(task.options.seed);
  for (int i = 0; i < kSampleReaders; ++i) {
    const uint32_t reader = readers.trained[random.Below(readers.trained.size())];
    Append(readers.vectors[reader], 1, task.own_columns(), model.mutable_sample_vectors());
    if (factors.transitions.empty()) continue;
    Append(factors.transitions[task.by_reader.RowsOf(reader).back().item], task.own_columns(),
           task.columns(), model.mutable_sample_vectors());
  }
}

void WriteItems(const FactorTask& task, const Factors& factors, v1::TrainedModel& model) {
  for (const uint32_t item : factors.items.trained) {
    model.add_item_ids(task.data.items[item].id());
    Append(factors.items.vectors[item], 0, task.columns(), model.mutable_item_vectors());
    if (!factors.transitions.empty()) {
      Append(factors.transitions[item], task.own_columns(), task.columns(),
             model.mutable_transition_vectors());
    }
    if (!model.commenter_vectors().empty()) {
      Append(factors.commenter_sums[item], 0, task.columns(), model.mutable_item_commenter_sums());
    }
  }
  WritePrior(factors.items, 0, task.columns(), *model.mutable_item_prior());
}

}  // namespace

void WritePrior(const FactorSide& side, size_t begin, size_t end, v1::LinearMap& map) {
  Append(side.prior[0], begin, end, map.mutable_intercept());
  for (size_t i = 0; side.features && i < side.features->columns.size(); ++i) {
    *map.add_columns() = side.features->columns[i];
    Append(side.prior[1 + i], begin, end, map.mutable_weights());
  }
}

FactorSide::FactorSide(size_t rows, size_t columns, size_t column_of_ones,
                       const FeatureTable* table)
    : ones(column_of_ones),
      features(table && !table->columns.empty() ? table : nullptr),
      vectors(rows, columns),
      prior(1 + (features ? features->columns.size() : 0), columns) {
  prior[0][ones] = 1;
}

void FactorSide::AddPrior(uint32_t row, float weight, float* sum) const {
  AddScaled(prior[0], weight, prior.width(), sum);
  if (!features) return;
  for (const auto [column, value] : features->Of(row)) {
    AddScaled(prior[1 + column], weight * value, prior.width(), sum);
  }
}

void FactorSide::Scatter(size_t end_column, float deviation, Random& random) {
  const double range = deviation * std::sqrt(12.0);
  for (const uint32_t row : trained) {
    for (size_t k = 2; k < end_column; ++k) {
      vectors[row][k] = static_cast<float>((random.Uniform() - 0.5) * range);
    }
  }
}

VectorTable FactorSide::Gram(int threads, std::span<const float> weights, float scale) const {
  constexpr size_t kBatch = 64;
  const size_t width = vectors.width();
  std::vector<VectorTable> sums(threads, VectorTable(width, width));
  const size_t batches = (trained.size() + kBatch - 1) / kBatch;
  RunInParallel(threads, batches, [&](int thread, size_t batch) {
    const size_t size = std::min(kBatch, trained.size() - batch * kBatch);
    const float* rows[kBatch];
    float column[kBatch];
    float own[kBatch];
    for (size_t i = 0; i < size; ++i) {
      const uint32_t row = trained[batch * kBatch + i];
      rows[i] = vectors[row];
      own[i] = weights.empty() ? 1 : weights[row];
    }
    for (size_t k = 0; k < width; ++k) {
      for (size_t i = 0; i < size; ++i) column[i] = own[i] * rows[i][k];
      AddWeighted({rows, size}, column, width, sums[thread][k]);
    }
  });
  VectorTable gram(width, width);
  for (const VectorTable& sum : sums) AddScaled(sum[0], scale, width * width, gram[0]);
  return gram;
}

Factors::Factors(const FactorTask& task)
    : readers(task.data.reader_ids.size(), task.columns(), 0, task.reader_features),
      items(task.data.items.size(), task.columns(), 1, task.item_features) {
  std::vector<bool> is_trained(task.data.items.size());
  double squares = 0;
  task.by_reader.ForEach(1, [&](int, std::span<const Row> rows) {
    readers.trained.push_back(rows[0].reader);
    for (const Row& row : rows) {
      is_trained[row.item] = true;
      mean_value += row.value;
      squares += double{row.value} * row.value;
    }
  });
  const auto count = static_cast<double>(task.by_reader.file().size());
  mean_value /= count;
  value_variance = std::max(squares / count - mean_value * mean_value, 1e-6);
  for (uint32_t item = 0; item < is_trained.size(); ++item) {
    if (is_trained[item]) items.trained.push_back(item);
  }
}

v1::TrainedModel ToModel(const FactorTask& task, const Factors& factors) {
  v1::TrainedModel model;
  model.set_width(task.columns() - 1);
  model.set_transition_width(task.transition_width);
  model.set_scores_are_log_odds(task.loss == Loss::kClassification && !task.has_only_clicks());
  model.set_scores_are_ratings(task.loss == Loss::kSquared &&
                               task.data.responses == Responses::kRatings);
  WriteReaders(task, factors, model);
  WriteItems(task, factors, model);
  *model.mutable_fold_in() = FitFoldIn(task, factors);
  return model;
}

}  // namespace lede
