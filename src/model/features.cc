#include "model/features.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/checks.h"
#include "base/hash.h"
#include "kernels/simd.h"
#include "model/stored_arrays.h"

namespace lede {
namespace {

// Bounds the pull of one strange visit on an item.
constexpr float kMaxLength = 4;

}  // namespace

// For normal factors the products are uncorrelated, with a mean of 0 and a squared length of 1.
void MultiplyPairs(std::span<const float> factors, std::span<float> products) {
  const auto count = static_cast<float>(factors.size());
  auto next = products.begin();
  for (size_t i = 0; i < factors.size(); ++i) {
    *next++ = (count * factors[i] * factors[i] - 1) / std::numbers::sqrt2_v<float>;
    for (size_t j = 0; j < i; ++j) *next++ = count * factors[i] * factors[j];
  }
  auto all = Eigen::VectorXf::Map(products.data(), std::ssize(products));
  all /= std::max(std::sqrt(static_cast<float>(products.size())), all.norm() / kMaxLength);
}

void VisitNamed(const stored::Context& context,
                absl::FunctionRef<void(uint64_t, float, bool)> visit) {
  for (int i = 0; i < context.feature_names_size(); ++i) {
    visit(StableHash(context.feature_names(i)), context.feature_values(i), false);
  }
  for (int i = 0; i < context.attribute_names_size(); ++i) {
    visit(StableHash(context.attribute_values(i), StableHash(context.attribute_names(i))), 1, true);
  }
}

void VisitHashed(const stored::Context& context, uint32_t buckets,
                 absl::FunctionRef<void(uint32_t, float)> visit) {
  const auto damp = [](float value) { return std::copysign(std::log1p(std::abs(value)), value); };
  double squares = 0;
  for (const float value : context.feature_values()) squares += std::pow<double>(damp(value), 2);
  for (int i = 0; squares > 0 && i < context.feature_names_size(); ++i) {
    visit(StableHash(context.feature_names(i)) % buckets,
          static_cast<float>(damp(context.feature_values(i)) / std::sqrt(squares)));
  }
}

Whitening::Whitening(stored::Whitening stored) : stored_(std::move(stored)) {
  for (const uint64_t column : stored_.columns()) {
    place_of_column_.emplace(column, place_of_column_.size());
  }
}

bool Whitening::Extract(const stored::Context& context, float* raw) const {
  if (place_of_column_.empty()) {
    if (width() == 0 || context.factors_size() != stored_.centre_size()) return false;
    std::copy(context.factors().begin(), context.factors().end(), raw);
    return true;
  }
  std::fill_n(raw, width(), 0);
  VisitNamed(context, [&](uint64_t column, float value, bool /*is_indicator*/) {
    const auto place = place_of_column_.find(column);
    if (place != place_of_column_.end()) raw[place->second] = value;
  });
  return context.feature_names_size() + context.attribute_names_size() > 0;
}

bool Whitening::Encode(const stored::Context& context, float* features) const {
  const Eigen::Index size = stored_.centre_size();
  Eigen::Map<Eigen::VectorXf> encoded(features, size);
  if (size == 0) return false;
  Eigen::Matrix<float, Eigen::Dynamic, 1, 0, kMaxNames> raw(size);
  bool found = false;
  if (stored_.buckets() > 0) {
    encoded = -Load(stored_.centre());
    VisitHashed(context, stored_.buckets(), [&](uint32_t bucket, float value) {
      encoded += value * Load(stored_.transform()).segment(bucket * size, size);
      found = true;
    });
  } else if (Extract(context, raw.data())) {
    raw -= Load(stored_.centre());
    MultiplyMatrix(stored_.transform().data(), raw.data(), size, size, features);
    found = true;
  }
  const float length = found ? encoded.norm() : NAN;
  if (length > kMaxLength) encoded *= kMaxLength / length;
  if (!std::isfinite(length)) encoded.setZero();
  return std::isfinite(length);
}

size_t FeatureSpace::StartOf(size_t block) const {
  size_t start = 0;
  for (size_t before = 0; before < block; ++before) start += blocks[before]->width();
  return start;
}

void FeatureSpace::Encode(const stored::Context& context, Features& features) const {
  features.values.resize(width());
  features.first = features.last = 0;
  size_t start = 0;
  for (const auto& block : std::span(blocks).first(kProductBlock)) {
    if (block->Encode(context, features.values.data() + start)) {
      if (features.is_plain()) features.first = start;
      features.last = start + block->width();
    }
    start += block->width();
  }
  const Whitening& factors = *blocks[kFactorBlock];
  const size_t count = factors.width();
  float* values = features.values.data();
  features.has_own_factors = features.first < count && !features.is_plain();
  features.has_others = features.last > count;
  if (imputation && !features.has_own_factors && features.has_others) {
    MultiplyMatrix(imputation->data(), values + count, count, start - count, values);
    features.first = 0;
  }
  if (count > 0 && factors.Fits(context.shift())) {
    using Steps = Eigen::Vector<int8_t, Eigen::Dynamic>;
    const auto* steps = reinterpret_cast<const int8_t*>(context.shift().steps().data());
    const auto size = static_cast<Eigen::Index>(count);
    Eigen::VectorXf::Map(values, size) +=
        factors.shift_unit() * Steps::Map(steps, size).cast<float>();
    features.first = 0;
    features.last = std::max(features.last, count);
  }
  const auto products = std::span(features.values).subspan(start);
  std::ranges::fill(products, 0);
  if (features.has_own_factors && !products.empty()) {
    MultiplyPairs({values, count}, products);
    features.last = features.values.size();
  }
}

}  // namespace lede
