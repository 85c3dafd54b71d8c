#include "kernels/simd.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "kernels/top.h"
#include "lede/random.h"

namespace lede {
namespace {

using ::testing::FloatNear;
using ::testing::Pointwise;

// Runs at each level that this CPU has, the one-lane fallback included, against plain scalar code.
class SimdLevel : public ::testing::TestWithParam<int64_t> {
 protected:
  void SetUp() override { hwy::SetSupportedTargetsForTest(GetParam()); }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }

  std::vector<float> Draw(size_t count, double low, double high) {
    std::vector<float> values(count);
    for (float& value : values) value = static_cast<float>(low + (high - low) * random_.Uniform());
    return values;
  }

  Random random_{1};
};

TEST_P(SimdLevel, DotsATile) {
  for (const size_t width : {0, 2, 6, 32}) {
    const std::vector<float> features = Draw(width, -1, 1);
    TileColumn<float> base;
    std::vector<TileColumn<uint32_t>> pairs(width / 2);
    std::vector<float> expected = Draw(kTileRows, -5, 0);
    for (size_t row = 0; row < kTileRows; ++row) {
      base.rows[row] = expected[row];
      const std::vector<float> weights = row == 0 ? std::vector<float>(width) : Draw(width, -1, 1);
      for (size_t d = 0; d < width; d += 2)
        pairs[d / 2].rows[row] = PackPair(weights[d], weights[d + 1]);
      expected[row] += std::inner_product(weights.begin(), weights.end(), features.begin(), 0.0F);
    }
    std::vector<float> sums(kTileRows);
    DotTile(base, pairs, features.data(), sums.data());
    EXPECT_THAT(sums, Pointwise(FloatNear(0.01F), expected));
  }
}

TEST_P(SimdLevel, AddsAnOuterProduct) {
  for (const size_t size : {1, 7, 16, 33, 40}) {
    const auto vector = Draw(size, -1, 1);
    const auto before = Draw(size * size, -1, 1);
    std::vector<float> after = before;
    AddOuterProduct(vector.data(), size, 3, after.data());
    for (size_t i = 0; i < after.size(); ++i) {
      if (i % size < i / size) continue;
      ASSERT_NEAR(after[i], before[i] + 3 * vector[i % size] * vector[i / size], 1e-5);
    }
  }
}

TEST_P(SimdLevel, AddsDeviations) {
  for (const size_t size : {1, 15, 16, 17, 100}) {
    const auto mean = Draw(size, -5, 0);
    const auto variance = Draw(size, 0, 2);
    const auto a = Draw(size, -2, 2);
    const auto b = Draw(size, -2, 2);
    std::vector<float> expected(size);
    for (size_t i = 0; i < size; ++i) {
      expected[i] = mean[i] + std::sqrt(variance[i]) * (2 + 0.5F * (a[i] + b[i]));
    }
    std::vector<float> scores(size);
    AddDeviations(mean.data(), variance.data(), {a.data(), b.data()}, 2, 0.5, size, scores.data());
    EXPECT_THAT(scores, Pointwise(FloatNear(0.012F), expected));
  }
}

TEST_P(SimdLevel, AddsOptimism) {
  for (const size_t size : {1, 15, 16, 17, 100}) {
    const auto mean = Draw(size, -5, 0);
    const auto variance = Draw(size, 0, 1);
    const auto base = Draw(size, 0.1, 1);
    const auto seconds = Draw(size, 100, 1e5);
    const auto life = Draw(size, 0, 1);
    const auto a = Draw(size, -2, 2);
    const auto b = Draw(size, -2, 2);
    std::vector<float> expected(size);
    for (size_t i = 0; i < size; ++i) {
      const float gain = std::log1p(3 * seconds[i] * base[i]);
      expected[i] =
          mean[i] + std::sqrt(life[i]) *
                        (std::sqrt(variance[i]) * (0.2F * (a[i] + b[i]) + 0.5F * std::sqrt(gain)) +
                         0.7F * std::sqrt(base[i]));
    }
    std::vector<float> scores(size);
    AddOptimism({mean.data(), variance.data(), base.data(), seconds.data(), life.data()},
                {a.data(), b.data()}, {3, 0.2F, 0.5F, 0.7F}, size, scores.data());
    EXPECT_THAT(scores, Pointwise(FloatNear(0.015F), expected));
  }
}

TEST_P(SimdLevel, AddsByLabel) {
  TileColumn<uint32_t> labels;
  std::vector<float> values = Draw(kTileRows, -5, 0);
  std::vector<float> expected = values;
  for (size_t row = 0; row < kTileRows; ++row) {
    labels.rows[row] = random_.Below(4);
    expected[row] += std::array{0.0F, 0.5F, 0.0F, -2.0F}[labels.rows[row]];
  }
  const std::array<LabelBonus, 3> bonuses = {{{3, -2}, {9, 7}, {1, 0.5}}};
  AddByLabel(labels, bonuses.data(), bonuses.size(), values.data());
  EXPECT_EQ(values, expected);
}

TEST_P(SimdLevel, KeepsRowsInPlace) {
  const std::vector<uint64_t> masks = {~uint64_t{0},  random_.Next(), 0, ~uint64_t{0}, 1,
                                       random_.Next()};
  std::vector<float> values = Draw(masks.size() * kTileRows, 0, 1);
  std::vector<const float*> tiles;
  std::vector<float> expected;
  for (size_t row = 0; row < values.size(); ++row) {
    if (row % kTileRows == 0) tiles.push_back(&values[row]);
    if (masks[row / kTileRows] >> row % kTileRows & 1) expected.push_back(values[row]);
  }
  KeepRows(tiles.data(), masks.data(), masks.size(), values.data());
  values.resize(expected.size());
  EXPECT_EQ(values, expected);
}

TEST_P(SimdLevel, MultipliesAMatrix) {
  constexpr size_t kColumns = 7;
  for (const size_t rows : {1, 5, 16, 33}) {
    const auto matrix = Draw(rows * kColumns, -1, 1);
    const auto vector = Draw(kColumns, -1, 1);
    std::vector<float> expected(rows);
    for (size_t i = 0; i < matrix.size(); ++i) expected[i % rows] += matrix[i] * vector[i / rows];
    std::vector<float> product(rows);
    MultiplyMatrix(matrix.data(), vector.data(), rows, kColumns, product.data());
    EXPECT_THAT(product, Pointwise(FloatNear(1e-5F), expected));
  }
}

TEST_P(SimdLevel, AddsDoublings) {
  const auto amounts = Draw(37, 0, 300);
  std::vector<float> values(amounts.size(), 1);
  AddDoublings(amounts.data(), 2, amounts.size(), values.data());
  for (size_t i = 0; i < amounts.size(); ++i) {
    EXPECT_FLOAT_EQ(values[i], 1 + 2 * Doublings(amounts[i]));
    EXPECT_NEAR(Doublings(amounts[i]), std::log2(1 + amounts[i]), 0.09);
  }
}

TEST_P(SimdLevel, WeighsChances) {
  const auto worths = Draw(37, 0.001, 9), doubts = Draw(37, 0, 2), before = Draw(37, -20, 20);
  std::vector<float> mean = before, variance(37, 1), base_variance(37, 0);
  WeighChances(worths.data(), doubts.data(), 0.5, 37,
               {mean.data(), variance.data(), base_variance.data()});
  for (size_t i = 0; i < mean.size(); ++i) {
    const double worth = (1 + worths[i]) / 2;
    EXPECT_NEAR(mean[i], std::log(worth / (1 + std::exp(-before[i]))), 1e-4);
    EXPECT_NEAR(base_variance[i], std::min(doubts[i] / 4 / worth / worth, 1.0), 1e-5);
    EXPECT_FLOAT_EQ(variance[i], 1 + base_variance[i]);
  }
}

TEST_P(SimdLevel, SelectsWhatAStableSortWould) {
  for (int trial = 0; trial < 500; ++trial) {
    std::vector<float> scores = Draw(random_.Below(trial % 2 ? 70 : 1100), -5, 5);
    if (trial % 3 == 0) {
      for (float& score : scores) score = std::round(score);
    }
    const size_t count = 1 + random_.Below(50);
    std::vector<uint32_t> expected(scores.size());
    std::iota(expected.begin(), expected.end(), 0);
    std::stable_sort(expected.begin(), expected.end(),
                     [&](uint32_t x, uint32_t y) { return scores[x] > scores[y]; });
    expected.resize(std::min(count, scores.size()));
    std::vector<uint32_t> top;
    SelectTop(scores, count, top);
    ASSERT_EQ(top, expected) << "trial " << trial;
  }
}

INSTANTIATE_TEST_SUITE_P(Kernels, SimdLevel,
                         ::testing::ValuesIn(hwy::SupportedAndGeneratedTargets()),
                         [](const auto& level) { return hwy::TargetName(level.param); });

}  // namespace
}  // namespace lede
