#pragma once

#include <cstdint>
#include <vector>

#include "train/factors.h"
#include "train/item_lives.h"

namespace lede {

// A vector that is a weighted sum of learned ones.
struct alignas(64) Blend {
  struct Source {
    float* vector;
    float* history;
    const float* mask;
  };

  float sum[kMaxVectorWidth];
  std::vector<const float*> vectors;
  std::vector<float> weights;
  std::vector<Source> sources;
};

// What descent learns. A reader is their own vector plus that of the item they read last. An item
// is its own, plus its features' and its commenters'. Threads update without locks, after Hogwild:
// the few updates that are lost do no harm.
class Parts {
 public:
  static constexpr uint32_t kNobody = UINT32_MAX;

  Parts(const FactorTask& task, const ItemLives& lives, Factors start);

  size_t width() const { return factors_.items.vectors.width(); }

  // `last_item` may be kNobody.
  void BlendReader(uint32_t reader, uint32_t last_item, Blend& blend);
  // As `reader` found it at that time: without their own comment, or any later one.
  void BlendItem(uint32_t item, uint32_t reader, Micros time, Blend& blend);
  // Moves every part of the blend so that the sum goes along weight * direction.
  void Push(const Blend& blend, const float* direction, float weight) const;

  Factors Finish() &&;

 private:
  // Of one table: the sum of each row's squared gradients, and which columns learn.
  struct Learning {
    Learning(size_t rows, size_t begin, size_t end, size_t fixed);

    std::vector<float> history;
    std::vector<float> mask;
  };

  static void Add(VectorTable& table, Learning& learning, size_t row, float weight, Blend& blend);
  void AddCommenters(uint32_t item, uint32_t reader, Micros time, Blend& blend);
  void Sum(const float* start, Blend& blend) const;

  const FactorTask& task_;
  const ItemLives& lives_;
  Factors factors_;
  float decay_;
  Learning readers_;
  Learning transitions_;
  Learning items_;
  Learning features_;
  Learning commenters_;
};

}  // namespace lede
