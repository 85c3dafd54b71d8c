#include "train/parts.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/logistic.h"

namespace lede {
namespace {

constexpr float kRate = 0.5F;
constexpr float kDecay = 0.01F;
constexpr float kFirstHistory = 1;
constexpr float kFirstDeviation = 0.04F;

void Clear(Blend& blend) {
  blend.vectors.clear();
  blend.weights.clear();
  blend.sources.clear();
}

}  // namespace

Parts::Learning::Learning(size_t rows, size_t begin, size_t end, size_t fixed)
    : history(rows, kFirstHistory), mask(kMaxVectorWidth) {
  std::fill(mask.data() + begin, mask.data() + end, 1.0F);
  mask[fixed] = 0;
}

Parts::Parts(const FactorTask& task, const ItemLives& lives, Factors start)
    : task_(task),
      lives_(lives),
      factors_(std::move(start)),
      decay_(kDecay * task.regularization()),
      readers_(task.data.reader_ids.size(), 0, task.own_columns(), 0),
      transitions_(task.data.items.size(), task.own_columns(), task.columns(), 0),
      items_(task.data.items.size(), 0, task.columns(), 1),
      features_(1 + task.data.item_features.columns.size(), 0, task.columns(), 1),
      commenters_(task.data.reader_ids.size(), 0, task.columns(), 1) {
  Random random(task.options.seed);
  factors_.readers.Scatter(task.own_columns(), kFirstDeviation, random);
  factors_.items.Scatter(task.columns(), kFirstDeviation, random);
  if (task.transition_width > 0) factors_.transitions = {task.data.items.size(), task.columns()};
  if (task.options.commenters) factors_.commenters = {task.data.reader_ids.size(), task.columns()};
  // With clicks alone, each is set against one drawn item.
  const double mean = task.has_only_clicks() ? 0.5 : factors_.mean_value;
  float& level = factors_.items.prior[0][0];
  if (task.loss == Loss::kSquared) level = static_cast<float>(mean);
  if (task.loss == Loss::kClassification) {
    level = static_cast<float>(Logit(std::clamp(mean, 1e-5, 1 - 1e-5)));
  }
}

void Parts::Add(VectorTable& table, Learning& learning, size_t row, float weight, Blend& blend) {
  blend.vectors.push_back(table[row]);
  blend.weights.push_back(weight);
  blend.sources.push_back({table[row], &learning.history[row], learning.mask.data()});
}

void Parts::Sum(const float* start, Blend& blend) const {
  std::copy_n(start, width(), blend.sum);
  AddWeighted(blend.vectors, blend.weights.data(), width(), blend.sum);
}

void Parts::BlendReader(uint32_t reader, uint32_t last_item, Blend& blend) {
  Clear(blend);
  Add(factors_.readers.vectors, readers_, reader, 1, blend);
  if (last_item != kNobody && !factors_.transitions.empty()) {
    Add(factors_.transitions, transitions_, last_item, 1, blend);
  }
  Sum(factors_.readers.prior[0], blend);
}

void Parts::AddCommenters(uint32_t item, uint32_t reader, Micros time, Blend& blend) {
  const auto first = std::ssize(blend.weights);
  for (const Row& comment : lives_.CommentsOn(item)) {
    if (comment.time >= time) break;
    if (comment.reader != reader) Add(factors_.commenters, commenters_, comment.reader, 1, blend);
  }
  const auto count = static_cast<float>(std::ssize(blend.weights) - first);
  std::fill(blend.weights.begin() + first, blend.weights.end(), 1 / std::sqrt(count));
}

void Parts::BlendItem(uint32_t item, uint32_t reader, Micros time, Blend& blend) {
  FactorSide& items = factors_.items;
  Clear(blend);
  Add(items.vectors, items_, item, 1, blend);
  if (items.features) {
    for (const auto [column, value] : items.features->Of(item)) {
      Add(items.prior, features_, 1 + column, value, blend);
    }
  }
  if (task_.options.commenters) AddCommenters(item, reader, time, blend);
  Sum(items.prior[0], blend);
}

void Parts::Push(const Blend& blend, const float* direction, float weight) const {
  for (size_t i = 0; i < blend.sources.size(); ++i) {
    const auto [vector, history, mask] = blend.sources[i];
    const float share = blend.weights[i];
    TakeStep({width(), direction, mask, weight * share, decay_ * share, kRate}, *history, vector);
  }
}

Factors Parts::Finish() && {
  if (task_.options.commenters) factors_.commenter_sums = {task_.data.items.size(), width()};
  Blend blend;
  for (const uint32_t item : factors_.items.trained) {
    BlendItem(item, kNobody, kForever, blend);
    std::copy_n(blend.sum, width(), factors_.items.vectors[item]);
    if (!task_.options.commenters) continue;
    Clear(blend);
    AddCommenters(item, kNobody, kForever, blend);
    AddWeighted(blend.vectors, blend.weights.data(), width(), factors_.commenter_sums[item]);
  }
  for (const uint32_t reader : factors_.readers.trained) factors_.readers.vectors[reader][0] = 1;
  return std::move(factors_);
}

}  // namespace lede
