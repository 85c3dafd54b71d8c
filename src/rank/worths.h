#pragma once

#include <span>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "base/hash.h"
#include "lede/stored/checkpoint.pb.h"

namespace lede {

// An estimate of what one click brings.
struct Worth {
  float mean = 0;
  float variance = 0;
};

// What a click on each item is expected to bring of each outcome. An item starts from its category,
// and that from the module, as firmly as the spread among items warrants. Immutable.
class Worths {
 public:
  // `items` are as of the same moment.
  Worths(const google::protobuf::RepeatedPtrField<stored::Outcomes::Type>& types,
         std::span<const stored::Outcomes::Item* const> items);

  const std::vector<std::string>& types() const { return types_; }
  // For each of those. `category` is from CategoryOf.
  std::span<const Worth> Of(ItemKey item, uint32_t category) const;
  // Over all clicks.
  float MeanOf(size_t type) const { return worths_[type].mean; }

 private:
  void Fit(int type, std::span<const stored::Outcomes::Item* const> items);

  std::vector<std::string> types_;
  // Where each one's start in `worths_`, which begins with the module's.
  absl::flat_hash_map<ItemKey, size_t> items_;
  absl::flat_hash_map<uint32_t, size_t> categories_;
  std::vector<Worth> worths_;
};

// An objective's weights, scaled so that the average click is worth 1.
class Blend {
 public:
  Blend(const Worths& worths, const google::protobuf::Map<std::string, double>& weights);

  // Above 0. Takes what Worths::Of gave.
  Worth Of(std::span<const Worth> outcomes) const;

 private:
  float of_click_ = 1;
  std::vector<float> weights_;
};

}  // namespace lede
