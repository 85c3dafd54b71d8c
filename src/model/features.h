#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "lede/stored/checkpoint.pb.h"

namespace lede {

// A visit's features are these blocks, end to end. Each is scaled, and can be reset, on its own.
// The last has the products of pairs of whitened factors, if there are few, and only a width.
enum Block : uint8_t { kFactorBlock, kNamedBlock, kProjectedBlock, kProductBlock, kBlockCount };

// Calls visit(column, value, is_indicator) for each feature and each attribute value. A column is
// a stable hash of the name.
void VisitNamed(const stored::Context& context,
                absl::FunctionRef<void(uint64_t, float, bool)> visit);

// Calls visit(bucket, value) for each feature, with the values damped and scaled to a length of 1.
void VisitHashed(const stored::Context& context, uint32_t buckets,
                 absl::FunctionRef<void(uint32_t, float)> visit);

// Writes the block of products for those whitened factors.
void MultiplyPairs(std::span<const float> factors, std::span<float> products);

// Turns one block of a context into features that have a mean of 0, are close to uncorrelated, and
// have a squared length of about 1. Immutable.
class Whitening {
 public:
  explicit Whitening(stored::Whitening stored = {});

  const stored::Whitening& stored() const { return stored_; }
  size_t width() const { return stored_.centre_size(); }

  // Writes width() raw values. Returns false, and may write anything, if the context lacks this
  // block.
  bool Extract(const stored::Context& context, float* raw) const;

  // Writes width() features, of a length that is capped. Returns false, and writes zeros, which
  // stand for the average reader, if the context lacks this block.
  bool Encode(const stored::Context& context, float* features) const;

  // Whether a shift was learned on this version of the block, and the size of each of its steps.
  bool Fits(const stored::FactorShift& shift) const {
    return shift.steps().size() == width() && shift.basis() == stored_.basis();
  }
  float shift_unit() const { return 1 / (32 * std::sqrt(static_cast<float>(width()))); }

 private:
  stored::Whitening stored_;
  absl::flat_hash_map<uint64_t, size_t> place_of_column_;
};

// A visit as the model sees it. Values outside [first, last) are zero.
struct Features {
  bool is_plain() const { return first == last; }

  std::vector<float> values;
  size_t first = 0;
  size_t last = 0;
  // Its factors were supplied, and not imputed.
  bool has_own_factors = false;
  // It has attributes or named features.
  bool has_others = false;
};

// The current version of each block. Cheap to copy.
struct FeatureSpace {
  size_t StartOf(size_t block) const;
  size_t width() const { return StartOf(kBlockCount); }
  void Encode(const stored::Context& context, Features& features) const;

  std::array<std::shared_ptr<const Whitening>, kBlockCount> blocks;
  // If there is one: missing factors = this matrix * the other blocks' features.
  std::shared_ptr<const std::vector<float>> imputation;
};

}  // namespace lede
